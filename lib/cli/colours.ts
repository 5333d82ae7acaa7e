const COLOUR = Deno.stdout.isTerminal() && Deno.stderr.isTerminal() && !Deno.noColor;
const paint = (on: number, off: number) => (text: string) => COLOUR ? `\x1b[${on}m${text}\x1b[${off}m` : text;

export const bold = paint(1, 22);
export const dim = paint(2, 22);
export const red = paint(31, 39);
export const green = paint(32, 39);
export const cyan = paint(36, 39);
export const yellow = paint(33, 39);

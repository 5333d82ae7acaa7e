import { GLOBAL_OPTIONS, SERVER_OPTIONS, usageError } from "../arguments.ts";
import type { Command, Option } from "../command.ts";

/** By the command's words so far: the words and flags that may come next. All are our own, and need no quoting. */
type Choices = [words: string, next: string[]][];

const flagsOf = (options: Record<string, Option> = {}) =>
  Object.entries(options).flatMap(([name, { negatable }]) => negatable ? [`--${name}`, `--no-${name}`] : [`--${name}`]);
const GLOBAL_FLAGS = flagsOf(GLOBAL_OPTIONS).join(" ");
const knownWords = (choices: Choices) => choices.map(([words]) => words).filter(Boolean);

// Each script finds the command in the same way: it takes a typed word only if the result is a known command or group.

const posixBody = (choices: Choices, typed: string) =>
  `  local found="" word next=""
  for word in ${typed}; do
    case "\${found:+$found }$word" in
      ${knownWords(choices).map((words) => `"${words}"`).join("|")}) found="\${found:+$found }$word" ;;
    esac
  done
  case "$found" in
${choices.map(([words, next]) => `    "${words}") next="${next.join(" ")}" ;;`).join("\n")}
  esac
  next="$next ${GLOBAL_FLAGS}"`;

const SCRIPTS: Record<string, (choices: Choices) => string> = {
  bash: (choices) =>
    `_atto_mcp() {
${posixBody(choices, '"${COMP_WORDS[@]:1:COMP_CWORD-1}"')}
  case "\${COMP_WORDS[COMP_CWORD-1]}" in --data-dir|--anchor) return ;; esac
  COMPREPLY=($(compgen -W "$next" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _atto_mcp atto-mcp`,
  zsh: (choices) =>
    `_atto_mcp() {
${posixBody(choices, '"${(@)words[2,CURRENT-1]}"')}
  case "\${words[CURRENT-1]}" in --data-dir|--anchor) _files; return ;; esac
  compadd -- \${=next} || _files
}
compdef _atto_mcp atto-mcp`,
  fish: (choices) =>
    `function __atto_mcp
  set -l found
  for word in (commandline -opc)[2..-1]
    if contains -- (string join " " -- $found $word) ${knownWords(choices).map((words) => `"${words}"`).join(" ")}
      set -a found $word
    end
  end
  switch "$found"
${
      choices.map(([words, next]) => `    case "${words}"\n      printf '%s\\n' ${next.join(" ")} ${GLOBAL_FLAGS}`)
        .join("\n")
    }
  end
end
complete -c atto-mcp -f -a "(__atto_mcp)"
complete -c atto-mcp -l data-dir -r -F`,
  powershell: (choices) =>
    `Register-ArgumentCompleter -Native -CommandName atto-mcp -ScriptBlock {
  param($partial, $line, $cursor)
  $choices = @{
${choices.map(([words, next]) => `    '${words}' = '${next.join(" ")}'`).join("\n")}
  }
  $found = ''
  foreach ($word in $line.CommandElements | Select-Object -Skip 1) {
    $longer = "$found $word".Trim()
    if ($word.Extent.EndOffset -lt $cursor -and $choices.ContainsKey($longer)) { $found = $longer }
  }
  -split ($choices[$found] + ' ${GLOBAL_FLAGS}') | Where-Object { $_.StartsWith($partial) }
}`,
};

/** Every command. It is handed in, since this command is one of them. */
type Catalogue = { allWords: string[]; groupOf(word: string): string[]; loadCommand(words: string): Promise<Command> };

export const completionsCommand = (catalogue: Catalogue): Command => ({
  words: "completions",
  summary: "Print a script that completes commands and flags in your shell",
  details: "SHELL is bash, zsh, fish or powershell. Each example installs one.",
  operands: ["SHELL"],
  examples: [
    "completions bash > ~/.atto-mcp.bash && echo 'source ~/.atto-mcp.bash' >> ~/.bashrc",
    "completions zsh > ~/.atto-mcp.zsh && echo 'source ~/.atto-mcp.zsh' >> ~/.zshrc",
    "completions fish > ~/.config/fish/completions/atto-mcp.fish",
    "completions powershell >> $PROFILE",
  ],
  async run({ operands }) {
    const shell = operands[0]!.toLowerCase();
    if (!Object.hasOwn(SCRIPTS, shell)) throw usageError("SHELL must be bash, zsh, fish or powershell.");
    const script = SCRIPTS[shell]!(await allChoices(catalogue));
    return { result: { shell, script }, text: script };
  },
});

async function allChoices({ allWords, groupOf, loadCommand }: Catalogue): Promise<Choices> {
  const firstWords = [...new Set(allWords.map((words) => words.split(" ")[0]!))];
  const choicesAfter = async (words: string): Promise<Choices[number]> => [words, [
    ...groupOf(words).map((longer) => longer.split(" ")[1]!),
    ...allWords.includes(words) ? flagsOf((await loadCommand(words)).options) : [],
  ]];
  const later = await Promise.all([...new Set([...firstWords, ...allWords])].map(choicesAfter));
  return [["", [...firstWords, ...flagsOf(SERVER_OPTIONS)]], ...later];
}

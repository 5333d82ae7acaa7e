import { plainText } from "../../core/plain_text.ts";
import { listProfiles, parseProfileName, setDefaultProfile } from "../../storage/profile_paths.ts";
import type { Command } from "../command.ts";
import { list } from "../views/values.ts";

export const commands: Command[] = [{
  words: "profiles list",
  summary: "List the named profiles, each a wallet of its own",
  examples: ["profiles list"],
  run() {
    const profiles = listProfiles();
    const rows = profiles.map(({ name, directory, isDefault }) => (
      { Name: name, Default: isDefault ? "yes" : "", Directory: plainText(directory) }
    ));
    const text = list(rows, "There are none yet. `atto-mcp --profile NAME setup` makes one.");
    return Promise.resolve({ result: { profiles }, text });
  },
}, {
  words: "profiles default",
  ownerOnly: true,
  summary: "Choose the profile that is used when no option names one",
  operands: ["NAME"],
  examples: ["profiles default savings"],
  run(context) {
    const name = parseProfileName(context.operands[0]!);
    // It decides which wallet the owner's next command, and any server started without options, will spend from.
    context.requireTerminal();
    setDefaultProfile(name);
    return Promise.resolve({ result: { default: name }, text: `The default profile is now ${name}.` });
  },
}];

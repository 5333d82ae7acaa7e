import { AttoError } from "../core/errors.ts";
import { isToolName, TOOLS } from "./generated/catalogue.ts";

export type ToolSet = "core" | "all";

/** The value of `--tools`. */
export function parseToolSet(text = "all"): ToolSet {
  const name = text.trim().toLowerCase();
  if (name === "core" || name === "all") return name;
  throw new AttoError("INVALID_INPUT", "--tools is core or all.", { details: { fields: ["tools"] } });
}

export function isInToolSet(name: string, toolSet: ToolSet): boolean {
  return isToolName(name) && (toolSet === "all" || (TOOLS[name].sets as readonly string[]).includes(toolSet));
}

/** @example describeTime(1798859515000) // "2027-01-02 03:11:55 UTC" */
export function describeTime(at: number): string {
  return new Date(at).toISOString().replace("T", " ").replace(/\.\d+Z$/, " UTC");
}

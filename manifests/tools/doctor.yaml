title: Diagnosis

types:
  Remediation:
    steps: string[]
    command?: string[]
    suggestedEnv?: map(string)
    restartRequired?: bool
  Check:
    id: string
    status: enum(pass, warn, fail, skipped)
    code: string
    message: string
    evidence?: object
    remediation?: Remediation
  Report:
    status: enum(pass, warn, fail)
    durationMs: number
    checks: Check[]
    context:
      interface: enum(mcp, cli)
      executable: string
      nodeVersion: string
      cliVersion: string
      mcpVersion?: string
      platform: string
      directory?: string
      credentialService?: string
      credentialAccount?: string
      network?: Network
      nodeUrl?: Url
      workerUrl?: Url
      settingsSource?: enum(profile, defaults)

tools:
  doctor:
    title: Diagnose problems
    description: Check the profile, key, node and work, and suggest fixes. Changes nothing; can take 40 s.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [doctor]
    handler: doctor#doctor
    names: none
    duringReset: true
    sets: [core]
    admitted: false
    input:
      globalDirectory?: bool -- Also check it
    result: Report
    command: { words: doctor, example: --global-directory }

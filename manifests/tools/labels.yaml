title: Labels

types:
  LabelledAddress: { address: Addr }

tools:
  labels_set:
    title: Set a label
    description: Name an address, for send's destinationLabel (10000 at most).
    hints: [destructive, idempotent]
    access: read-only
    capabilities: [vault]
    handler: labels#labelsSet
    names: cached
    input: { address?: Addr, index?: Index, label: Label }
    rules:
      - exactlyOne: [address, index]
    result: { network: Network, address: Addr, label: string }
    errors: [LABEL_EXISTS, LABEL_PROTECTED]
    command:
      words: labels set
      arguments: [address, label]
      example: ADDRESS Landlord
      summary: Name an address, so that it can be paid by that name
      details: >-
        A label that is set on a terminal is the owner's, and an agent cannot change it. `--index N` can stand for the
        address.
      help:
        label: The name

  labels_remove:
    title: Remove a label
    description: Remove a personal name.
    hints: [destructive, idempotent]
    access: read-only
    capabilities: [vault]
    handler: labels#labelsRemove
    names: cached
    input: { address?: Addr, index?: Index }
    rules:
      - exactlyOne: [address, index]
    result: { network: Network, address: Addr, removed: true }
    errors: [LABEL_PROTECTED]
    command:
      words: labels remove
      arguments: [address]
      example: ADDRESS
      summary: Remove an address's personal name

  labels_get:
    title: Get an address's names
    description: An address's personal and public names.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [vault, directory]
    handler: labels#labelsGet
    names: fetch
    input: { address?: Addr, index?: Index, refresh?: bool }
    rules:
      - exactlyOne: [address, index]
    result: { network: Network, address: Addr }
    command:
      words: labels show
      arguments: [address]
      example: ADDRESS --refresh
      summary: Show an address's personal and public names

  labels_list:
    title: List labels
    description: Search personal names; all adds public ones.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [vault, directory]
    handler: labels#labelsList
    # The handler fetches the directory itself, and only for `all` or `refresh`.
    names: cached
    listsNames: true
    sets: [core]
    input: { all?: bool, search?: string(0..4096), refresh?: bool }
    result:
      network: Network
      items: LabelledAddress[]
    command:
      words: labels list
      example: --all --search exchange
      summary: List the personal names
      help:
        all: Also list the names in the public directory
        search: Only those that contain this text

title: Signed messages

types:
  Message:
    message?: string(0..65536) @messageBytes
    messageHex?: string(0..131072) @hex

tools:
  message_sign:
    title: Sign a message
    description: Sign exact text with one of messageSigningIndexes. Moves no funds.
    hints: [openWorld]
    access: spend
    capabilities: [vault, signer]
    handler: messages#messageSign
    names: cached
    input: { index: Index, ...: Message }
    rules:
      - exactlyOne: [message, messageHex]
    result: { index: Index, address: Addr, publicKey: string, signature: string }
    errors: [SIGNING_NOT_APPROVED, WALLET_FROZEN, WALLET_PAUSED, key]
    command:
      words: message sign
      arguments: [message]
      example: hello --index 0
      summary: Sign a message, to prove that you hold an address
      details: >-
        It moves no funds, and on a terminal it asks first. An agent can use only the indexes in `limits set
        --message-signing-indexes`.
      help:
        message: The exact text

  message_verify:
    title: Verify a message
    description: Check a signature.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: []
    handler: messages#messageVerify
    names: none
    input:
      ...: Message
      address?: Addr
      publicKey?: string(64..64) @hex
      signature: string(128..128) @hex
    rules:
      - exactlyOne: [message, messageHex]
      - exactlyOne: [address, publicKey]
    result: { valid: bool }
    command:
      words: message verify
      arguments: [message]
      example: hello --address ADDRESS --signature SIGNATURE
      summary: Check a message's signature against an address or a public key
      help:
        message: The exact text
        publicKey: The signer's public key, in place of --address
        signature: The signature, in hexadecimal

steps:
  - {name: Send, action: send, on: engine, into: flow, if_any: read, counter: sent, for_each: lookups}

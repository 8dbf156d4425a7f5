kind: tenant
name: acme
spec:
  name: Acme (demo)
  limits: { budget: { usd: 25, period: month } }
---
kind: tenant
name: globex
spec:
  name: Globex (demo)
---
kind: offered-provider
name: scripted
spec:
  protocol: openai
  base_url: !env DEMO_PROVIDER_URL
  api_key: !env DEMO_PROVIDER_KEY
  tenants: [acme, globex]
  models:
    not-a-real-model: { context: 200k, pricing: { input: 3, output: 15 } }
---
kind: agent
name: default
tenant: acme
spec:
  description: Its answers come from a script. Its tools are real.
---
kind: user
name: ann
tenant: acme
---
kind: schedule
name: disk-check
tenant: acme
spec:
  every: 10s
  input: Check the disk.

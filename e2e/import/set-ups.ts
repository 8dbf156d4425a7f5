const skill = (name: string): string =>
  `---\nname: ${name}\ndescription: Use for ${name}: step by step\n---\n\nDo it.\n`;

/** For each program, the files of a project that uses it. */
export const setUps: Record<string, Record<string, string>> = {
  stem: {
    '.mstem/platform/llms.json': `{
      // Two platforms, one key in a variable and one written out.
      "platforms": {
        "BaiLian": {
          "protocol": "anthropic", "baseUrl": "https://bailian.example/apps/anthropic",
          "apiKeyEnv": "STEM_LLM_BAILIAN_API_KEY", "authHeader": "bearer",
          "models": {
            "qwen3.8-max": {
              "context": "1M", "vision": true, "thinking": true, "thinking_budget": 2048, "thinking_flag": "think",
              "pricing": { "input": 1.3, "output": 7.8, "cacheRead": 0.26, "cacheWrite": 0 },
              "search": "mcp", "search_mcp": "web/search", "search_mcp_key": "sk-search-key"
            },
            "glm-5.2": { "search": "api", "search_api_url": "https://api.tavily.com/search", "search_api_key": "STEM_TAVILY_API_KEY" },
          }
        },
        "deep": { "protocol": "openai", "baseUrl": "https://deep.example", "apiKey": "sk-deep-key", "models": { "chat": { "context": 128000, "search": "model" } } }
      },
      "default": "bailian:qwen3.8-max",
      "roles": { "fast": "chat" }
    }`,
    '.mstem/platform/mcp.json': `{"servers": {
      "local": { "command": "uvx", "args": ["some-mcp", "-y"], "env": { "API_KEY": "$deep:apiKey", "HOST": "$DEEP:baseUrl", "PRICE": "$$5" } },
      "web": { "type": "sse", "url": "https://web.example/sse", "headers": { "Authorization": "Bearer $bailian$qwen3.8-max$search_mcp_key" } },
      "lost": { "url": "https://lost.example/mcp", "headers": { "Authorization": "$nobody:apiKey" } },
      "socket": { "type": "ws", "url": "wss://socket.example" }
    }}`,
    '.mstem/platform/settings.local.json': `{
      "env": { "STEM_DEF_LANGUAGE": "zh" },
      "permissions": { "allow": ["mcp__web__*", "Bash(git status:*)"], "ask": ["mcp__web__upload"] }
    }`,
    '.mstem/platform/skills/triage/SKILL.md': skill('triage'),
    '.mstem/platform/skills/triage/notes/steps.txt': 'One.\n',
    '.mstem/platform/workflows/nightly.json': '{}',
    '.mstem/tenant/Acme/llms.json': `{"platforms": {"own": {"protocol": "openai", "baseUrl": "https://own.example/v1", "apiKey": "sk-acme-key", "models": {"m": {}}}}}`,
  },

  pomeloclaw: {
    'config.json': `{
      "llm": {
        "default_model": "second", // 默认
        "models": [
          { "alias": "first", "provider": "openai", "base_url": "https://one.example/v1", "model": "one", "api_key": "sk-first-key", "max_retries": 3 },
          { "alias": "second", "provider": "anthropic", "base_url": "https://two.example", "model": "two", "api_key": "",
            "headers": { "anthropic-version": "2023-06-01" } }
        ]
      },
      "agent": {
        "workspace": ".\\\\workspace", "skills_dir": "./workspace/skills", "recursion_limit": 100,
        "compaction": { "enabled": true, "auto_compact_threshold": 80000, "context_window": 128000, "reserve_tokens": 20000 },
        "memory": {
          "pgsql": { "host": "127.0.0.1", "password": "pg-password" },
          "retrieval": { "hybrid_vector_weight": 0.6, "session_events_ttl_days": 14 },
          "embedding": { "enabled": true, "providers": [{ "provider": "openai", "base_url": "https://one.example/v1", "model": "vec", "api_key": "" }] },
          "session_isolation": { "enabled": true, "direct_scope": "direct", "web_direct_scope": "main", "shared_main_scope_reads": false }
        }
      },
      "exec": { "enabled": true, "commandsFile": "./exec-commands.json", "approvals": { "enabled": true } },
      "mcp": { "enabled": false, "servers": {
        "files": { "transport": "stdio", "command": "npx", "args": ["-y", "files", "\${ROOT}"], "stderr": "inherit", "env": { "ROOT": "./data" } },
        "weather": { "transport": "sse", "url": "https://weather.example/sse", "headers": { "Authorization": "Bearer \${API_TOKEN}" }, "env": { "API_TOKEN": "sk-weather-key" } }
      } },
      "cron": { "enabled": true, "store": "./workspace/cron/jobs.json", "timezone": "Asia/Shanghai" },
      "dingtalk": { "enabled": false, "clientId": "ding1", "clientSecret": "sk-ding-key", "robotCode": "", "messageType": "card", "cardTemplateId": "",
        "cron": { "defaultTarget": "cid42", "autoMemorySaveAt4": true }, "execApprovals": { "mode": "button", "timeoutMs": 300000 } },
      "web": { "enabled": false, "port": 18081 }
    }`,
    'exec-commands.json': '{"allowedCommands": ["ls", "kubectl"], "deniedCommands": ["rm"]}',
    'workspace/AGENT.md': '先看告警。\n',
    'workspace/SOUL.md': 'Be calm.\n',
    'workspace/memory/2026-01-01.md': 'A note.\n',
    'workspace/skills/alerts/SKILL.md': skill('alerts'),
    'workspace/cron/jobs.json': `{"version": 1, "jobs": [
      { "id": "daily", "name": "告警摘要", "enabled": true, "schedule": { "kind": "cron", "expr": "0 30 10 * * 1-5" },
        "payload": { "kind": "agentTurn", "message": "Sum up." }, "delivery": {}, "state": {} },
      { "id": "gone", "name": "Once", "schedule": { "kind": "at", "at": "2020-01-01T00:00:00Z" }, "payload": { "message": "Late." } }
    ]}`,
  },

  strata: {
    '.strata-coder/config.json': `{
      "baseUrl": "https://local.example/v1", "model": "coder", "stateDir": "/state", "apiKeyEnv": "",
      "checks": { "unit": { "command": ["node", "--test", "test/my unit.test.js"], "timeoutSeconds": 60 } },
      "defaultChecks": ["unit"], "requireChecks": true, "reasoningEffort": "low", "maxOutputTokens": 13000,
      "requestTimeoutSeconds": 360, "maxRepairAttempts": 2, "temperature": 0
    }`,
  },

  clients: {
    'AGENTS.md': 'Run the tests.\n',
    'CLAUDE.md': '@AGENTS.md\n\nWrite short commits.\n',
    'CLAUDE.local.md': 'Mine.\n',
    '.claude/rules/api.md': '---\npaths:\n  - "src/api/**"\n---\nValidate input.\n',
    '.claude/skills/review/SKILL.md': skill('review'),
    '.claude/skills/bare/SKILL.md': 'No front matter.\n',
    '.claude/settings.json':
      '{"permissions": {"allow": ["Bash(npm run *)", "Write(**/test.ts)", "Task"], "deny": ["Read(./secrets/**)"]}, "hooks": {"Stop": []}}',
    '.mcp.json': `{"mcpServers": {
      "github": { "type": "http", "url": "\${GH_URL:-https://gh.example}/mcp", "headers": { "Authorization": "Bearer \${GH_TOKEN}" } },
      "db": { "command": "db-mcp", "args": ["--api-key", "sk-db-key", "postgres://app:pg-password@db/app", "--header", "Authorization: Basic pg-password"] }
    }}`,
    '.cursorrules': 'Use tabs.\n',
    '.cursor/rules/always.mdc': '---\ndescription:\nglobs:\nalwaysApply: true\n---\nPrefer const.\n',
    '.cursor/rules/React_Rules.mdc':
      '---\ndescription: React: components\nglobs: **/*.tsx, *.jsx\nalwaysApply: false\n---\nNo classes.\n',
    '.cursor/mcp.json':
      '{"mcpServers": {"github": {"url": "https://other.example/mcp"}, "My Docs": {"command": "docs", "args": ["${workspaceFolder}"]}}}',
    '.codex/config.toml': `model = "some-model"

[mcp_servers.tracker] # a remote one
url = "https://tracker.example/mcp"
bearer_token_env_var = "TRACKER_TOKEN"
tool_timeout_sec = 30
`,
    '.agents/skills/release/SKILL.md': skill('release'),
  },
};

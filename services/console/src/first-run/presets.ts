import type { ProviderSpec } from '@tenon/contracts';

export interface Preset extends Pick<ProviderSpec, 'protocol' | 'base_url'> {
  name: string;
  label: string;
  /** Shows how this vendor spells its models. */
  example: string;
}

export const presets: [Preset, ...Preset[]] = [
  {
    name: 'openai',
    label: 'OpenAI',
    protocol: 'openai',
    base_url: 'https://api.openai.com/v1',
    example: 'gpt-5',
  },
  {
    name: 'anthropic',
    label: 'Anthropic',
    protocol: 'anthropic',
    base_url: 'https://api.anthropic.com/v1',
    example: 'claude-sonnet-4-5',
  },
  {
    name: 'gemini',
    label: 'Gemini',
    protocol: 'openai',
    base_url: 'https://generativelanguage.googleapis.com/v1beta/openai',
    example: 'gemini-2.5-flash',
  },
  {
    name: 'deepseek',
    label: 'DeepSeek',
    protocol: 'openai',
    base_url: 'https://api.deepseek.com/v1',
    example: 'deepseek-chat',
  },
  {
    name: 'ollama',
    label: 'Ollama',
    protocol: 'openai',
    base_url: 'http://127.0.0.1:11434/v1',
    example: 'qwen3',
  },
  { name: 'main', label: '', protocol: 'openai', base_url: '', example: '' },
];

import { createTheme, type CSSVariablesResolver, type MantineThemeOverride } from '@mantine/core';

export const theme: MantineThemeOverride = createTheme({
  primaryColor: 'tenon',
  primaryShade: 7,
  colors: {
    tenon: [
      '#eff0ff',
      '#dfe1ff',
      '#c2c6ff',
      '#a9afff',
      '#8890fa',
      '#6b73f0',
      '#535be4',
      '#4048d6',
      '#343bb4',
      '#2a2f8f',
    ],
    dark: [
      '#e4e5ea',
      '#c3c5ce',
      '#a3a6b2',
      '#747885',
      '#363943',
      '#2c2e37',
      '#23252c',
      '#1a1b21',
      '#15161b',
      '#0f1014',
    ],
  },
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  headings: {
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '1.125rem' }, h3: { fontSize: '1rem' } },
  },
  components: {
    Badge: { defaultProps: { variant: 'light', tt: 'none', fw: 600 } },
    // They go by themselves.
    Notification: { defaultProps: { withCloseButton: false } },
  },
});

const darker = { red: '#b42323', green: '#1d6b30', teal: '#06684b', yellow: '#7d5200', orange: '#a13a06' };

/** Mantine's own greys and status colours fall short of the 4.5:1 contrast that small text needs. */
export const contrastColors: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-text': '#1b1d24',
    '--mantine-color-dimmed': '#5c626d',
    '--mantine-color-placeholder': '#6c727d',
    '--mantine-color-error': darker.red,
    '--mantine-color-default-border': '#dcdfe5',
    '--surface': '#f7f8fa',
    '--raised': '#eff1f4',
    ...shades(['filled', 'filled-hover', 'text', 'light-color', 'outline']),
  },
  dark: {
    '--mantine-color-placeholder': '#9295a1',
    '--mantine-color-error': '#ff8f8f',
    '--mantine-color-tenon-light': '#282c52',
    '--mantine-color-tenon-light-hover': '#31366a',
    '--mantine-color-red-light': '#43242a',
    '--mantine-color-anchor': 'var(--mantine-color-tenon-3)',
    '--surface': 'var(--mantine-color-dark-8)',
    '--raised': 'var(--mantine-color-dark-5)',
    ...shades(['filled', 'filled-hover']),
  },
});

function shades(uses: string[]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(darker).flatMap(([name, value]) =>
      uses.map((use) => [`--mantine-color-${name}-${use}`, value]),
    ),
  );
}

import '@fontsource-variable/inter/wght.css';
import '@mantine/core/styles.layer.css';
import '@mantine/notifications/styles.layer.css';
import './shell/theme.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { HashRouter } from 'react-router';
import { queries } from './api/hooks.ts';
import { App } from './shell/app.tsx';
import { contrastColors, theme } from './shell/theme.ts';

const nonce = document.querySelector<HTMLElement>('meta[name=style-nonce]')?.nonce ?? '';
// Where the scroll lock of Mantine's dialogs looks for it.
Object.assign(globalThis, { __webpack_nonce__: nonce });

createRoot(document.getElementById('root') as HTMLElement).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={contrastColors}
    defaultColorScheme="auto"
    getStyleNonce={() => nonce}
  >
    <QueryClientProvider client={queries}>
      <Notifications position="top-right" />
      <HashRouter>
        <App />
      </HashRouter>
    </QueryClientProvider>
  </MantineProvider>,
);

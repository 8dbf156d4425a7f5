import { Tabs } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { type Label, useSay } from '../text/say.ts';

export interface Panel {
  label: Label;
  content: ReactNode;
}

/** The first panel stays mounted, with any edits in it. The others load when they are opened. */
export function Panels({ panels }: { panels: Panel[] }): ReactNode {
  const say = useSay();
  const [open, setOpen] = useState<string | null>('0');
  if (panels.length === 1) return panels[0]?.content;
  return (
    <Tabs value={open} onChange={setOpen}>
      <Tabs.List mb="md">
        {panels.map(({ label }, index) => (
          <Tabs.Tab key={index} value={String(index)}>
            {say(label)}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {panels.map(({ content }, index) => (
        <Tabs.Panel key={index} value={String(index)}>
          {(index === 0 || open === String(index)) && content}
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}

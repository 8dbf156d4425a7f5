import { Badge, Button, Group, Stack, Text, Textarea, TextInput } from '@mantine/core';
import { type ApprovalDecision, decideApproval, type EventData } from '@tenon/contracts';
import { ShieldQuestion } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAccount } from '../api/account.ts';
import { useAction } from '../api/hooks.ts';
import { useWords } from '../language/words.ts';
import { CodeBlock } from '../markdown/code-block.tsx';
import { Problem } from '../shell/states.tsx';
import { useText } from './text.ts';
import { inputAsCode } from './tool-text.ts';
import classes from './rows.module.css';

const riskColors = { low: 'green', medium: 'yellow', high: 'red' } as const;

export function ApprovalCard({ approval }: { approval: EventData<'approval.requested'> }): ReactNode {
  const [t, words] = [useText(), useWords()];
  const { approval_id: id, name, input, risk, grant, requires_admin } = approval;
  const { roles } = useAccount();
  const [edited, setEdited] = useState<string>();
  const [mistake, setMistake] = useState<unknown>();
  const [reason, setReason] = useState('');
  const action = useAction(decideApproval, { quiet: true });
  const disabled = action.isPending || action.isSuccess;
  const decide = (body: ApprovalDecision): void => action.mutate({ params: { id }, body });

  function allow(): void {
    try {
      setMistake(undefined);
      decide({
        decision: 'allow',
        input: edited === undefined ? undefined : (JSON.parse(edited) as typeof input),
      });
    } catch (error) {
      setMistake(error);
    }
  }

  return (
    <Stack className={classes.approval} role="group" aria-label={t.approve(name)} gap="xs">
      <Group gap="xs">
        <ShieldQuestion size={18} />
        <Text fw={600} size="sm" flex={1} role="alert">
          {t.approve(name)}
        </Text>
        <Badge color={riskColors[risk]}>{t[risk]}</Badge>
      </Group>
      {edited === undefined ? (
        <CodeBlock {...inputAsCode(input)} wrap />
      ) : (
        <Textarea
          aria-label={t.input}
          rows={6}
          spellCheck={false}
          classNames={{ input: classes.json }}
          value={edited}
          onChange={({ target }) => setEdited(target.value)}
        />
      )}
      <Text size="xs" c="dimmed">
        {approval.reason} {grant && t.grant(grant)}
      </Text>
      <Problem error={mistake ?? action.error} />
      {requires_admin && !roles.includes('admin') ? (
        <Text size="sm">{t.needsAdmin}</Text>
      ) : (
        <Group gap="xs">
          <Button size="xs" disabled={disabled} onClick={allow}>
            {t.allow}
          </Button>
          {grant && edited === undefined && (
            <Button
              size="xs"
              variant="default"
              disabled={disabled}
              onClick={() => decide({ decision: 'allow_session' })}
            >
              {t.allowSession}
            </Button>
          )}
          <Button
            size="xs"
            variant="default"
            onClick={() => setEdited(edited === undefined ? JSON.stringify(input, null, 2) : undefined)}
          >
            {edited === undefined ? words.edit : words.cancel}
          </Button>
          <TextInput
            size="xs"
            flex="1 1 9rem"
            aria-label={t.denyReason}
            placeholder={t.denyReason}
            maxLength={2000}
            value={reason}
            onChange={({ target }) => setReason(target.value)}
          />
          <Button
            size="xs"
            variant="light"
            color="red"
            disabled={disabled}
            onClick={() => decide({ decision: 'deny', reason: reason || undefined })}
          >
            {t.deny}
          </Button>
        </Group>
      )}
    </Stack>
  );
}

import { Button, Container, PasswordInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { changeCredentials } from '../api/credentials.ts';

export default function SignIn(): ReactNode {
  return (
    <Container size="xs" py="xl">
      <form action={(form) => changeCredentials({ tenant: form.get('key') as string })}>
        <PasswordInput name="key" label="API key" />
        <Button type="submit" mt="md">
          Sign in
        </Button>
      </form>
    </Container>
  );
}

import { Egress } from '@tenon/egress';
import type { Part } from '@tenon/runtime';
import { AccessStore } from './access.store.ts';
import { Identities } from './identities.ts';
import { Issuers } from './oidc/issuers.ts';
import { People } from './oidc/people.ts';
import { SignInController } from './oidc/sign-in.controller.ts';
import { Origins } from './origins.ts';
import { PassesStore } from './passes.store.ts';
import { SignInLimit } from './sign-in-limit.ts';
import { TokenReach } from './tokens/token-reach.ts';
import { TokensController } from './tokens/tokens.controller.ts';
import { UserTokens } from './tokens/user-tokens.ts';

export const accessPart: Part = {
  controllers: [SignInController, TokensController],
  providers: [
    AccessStore,
    Egress,
    Identities,
    Issuers,
    Origins,
    PassesStore,
    People,
    SignInLimit,
    TokenReach,
    UserTokens,
  ],
};

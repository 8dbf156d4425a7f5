import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { deleteSecret, getSecret, type InputOf, listSecrets, putSecret, type Reply } from '@tenon/contracts';
import { SecretsStore } from '@tenon/tenancy';

@Controller()
export class SecretsController {
  constructor(private readonly secrets: SecretsStore) {}

  @Handle(putSecret)
  put({ caller, params, body }: InputOf<typeof putSecret>): Reply<typeof putSecret> {
    return this.secrets.put(caller, params.name, body.value);
  }

  @Handle(getSecret)
  get({ caller, params }: InputOf<typeof getSecret>): Reply<typeof getSecret> {
    return this.secrets.get(caller.tenant, params.name);
  }

  @Handle(listSecrets)
  list({ caller, query }: InputOf<typeof listSecrets>): Reply<typeof listSecrets> {
    return this.secrets.list(caller.tenant, query);
  }

  @Handle(deleteSecret)
  delete({ caller, params }: InputOf<typeof deleteSecret>): Reply<typeof deleteSecret> {
    return this.secrets.delete(caller, params.name);
  }
}

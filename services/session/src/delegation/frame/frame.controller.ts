import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { type Frame, getFrame, type InputOf, scopeOf } from '@tenon/contracts';
import { ContextStore } from '../../context/context.store.ts';
import { frameOf } from './frame.ts';

@Controller()
export class FrameController {
  constructor(private readonly store: ContextStore) {}

  @Handle(getFrame)
  async get({ caller, params }: InputOf<typeof getFrame>): Promise<Frame> {
    return frameOf((await this.store.read(scopeOf(caller), params.id)).history);
  }
}

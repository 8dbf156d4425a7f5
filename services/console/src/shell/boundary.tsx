import { Component, type ReactNode } from 'react';
import { Problem } from './states.tsx';
import classes from './shell.module.css';

/** Keeps the navigation up when a page fails, as when an upgrade has replaced the script that it asks for. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <div className={classes.page}>
        <Problem error={this.state.error} retry={() => location.reload()} />
      </div>
    );
  }
}

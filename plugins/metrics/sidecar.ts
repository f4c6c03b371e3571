import type { Sidecar } from '../../src/fleet/sidecar/index.js';
import type { Instruments } from './instruments.js';

/** The sidecar's gauges are read when they are scraped. */
export function measureSidecar(instruments: Instruments, sidecar: Pick<Sidecar, 'status'>): void {
  const { sidecarBacklog, sidecarLastContact, sidecarState } = instruments;
  function collect(): void {
    const fleet = sidecar.status();
    sidecarBacklog.set(fleet?.backlog ?? 0);
    sidecarLastContact.set(fleet?.lastContact ? Date.parse(fleet.lastContact) / 1000 : 0);
    sidecarState.reset();
    if (fleet) sidecarState.set({ state: fleet.shutOut ? 'shut_out' : fleet.problem ? 'failing' : 'ok' }, 1);
  }
  for (const gauge of [sidecarBacklog, sidecarLastContact, sidecarState]) Object.assign(gauge, { collect });
}

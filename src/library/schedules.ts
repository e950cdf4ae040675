import { addSchedule, type ScheduleOptions, scheduleOptions } from '../client/schedules/add.ts';
import { listSchedules, showSchedule } from '../client/schedules/list.ts';
import { removeSchedule, setPaused } from '../client/schedules/manage.ts';
import type { Session } from '../client/session.ts';
import type { ScheduleSummary } from '../contracts/schedule.ts';
import { checkOptions } from '../launch/options.ts';

/** What `muster schedule` does. Nothing fires unless `muster worker` runs. */
export class Schedules {
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  /** `target` is a folder, a git address or a campaign's file. */
  async add(target: string, options: ScheduleOptions = {}): Promise<ScheduleSummary> {
    checkOptions('schedules.add()', scheduleOptions, options);
    return showSchedule(this.#session, (await addSchedule(this.#session, target, options)).name);
  }

  list(): Promise<ScheduleSummary[]> {
    return listSchedules(this.#session);
  }

  pause(name: string): Promise<void> {
    return setPaused(this.#session, name, true);
  }

  resume(name: string): Promise<void> {
    return setPaused(this.#session, name, false);
  }

  /** Its runs stay. */
  remove(name: string): Promise<void> {
    return removeSchedule(this.#session, name);
  }
}

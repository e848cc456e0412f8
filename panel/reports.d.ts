// What `alertd … --json` prints, as far as the page shows it. Times are Unix seconds.

type Time = number | null;

interface Part {
  error: string | null;
  last_success: Time;
  next_run: Time;
}

interface Daemon extends Part {
  name: string;
  state: string;
  summary: string;
}

interface Instance extends Part {
  name: string;
  process: string;
  state: string;
  uptime: number | null;
  memory_bytes: number | null;
  restarts: number;
  last_exit: string | null;
}

interface Source extends Part {
  name: string;
  backlog: number | null;
  unit: string;
  silenced: "muted" | "ignored" | null;
}

interface Recipient extends Part {
  address: string;
  limit: string;
  budget: number;
  capacity: number;
  waiting_events: number;
  waiting_kinds: number;
  refused_mails: number;
  next_mail: Time;
}

interface CleanedTable extends Part {
  name: string;
  state: string;
  last_run: Time;
  outcome: string;
}

interface Status {
  healthy: boolean;
  problems: string[];
  daemons: Daemon[];
  processes: Instance[];
  sources: Source[];
  recipients: Recipient[];
  tables: CleanedTable[];
}

interface Kind {
  id: string;
  title: string;
  source: string;
  place: string;
  level: string;
  state: "open" | "regressed" | "resolved" | "muted" | "ignored" | "quiet";
  count: number;
  count_since: number;
  first_seen: number;
  last_seen: number;
  resolved_at: Time;
  regressed_at: Time;
  muted_until: Time;
  trend: number[];
  variants: string[];
  values: string[];
}

interface KindInFull extends Kind {
  hours: { start: number; count: number }[];
  days: { date: string; count: number }[];
  key_name: string;
  occurrences: { time: number; key: string | number | null }[];
  told: { to: string; time: number; events: number }[];
  texts: { name: string; parts: { text: string; is_own: boolean }[] }[];
}

interface Run {
  id: string | null;
  instance: string;
  start: number;
  seconds: number | null;
  result: string;
  failed: boolean;
  output?: string;
}

interface Line {
  time: number;
  instance: string | null;
  error: boolean;
  message: string;
}

interface Waiting {
  id: string | null;
  to: string;
  state: string;
  written: number;
  subject: string;
  remark: string;
}

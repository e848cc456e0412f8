"""From the ends of runs to events: failures, recoveries, and the output of scheduled runs."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice

from alertd.config import Config
from alertd.display import clip_middle, without_colours
from alertd.errors import AlertdError
from alertd.levels import Level
from alertd.mailer.kinds import titles
from alertd.mailer.kinds.excerpts import fitted, folded
from alertd.mailer.kinds.ignoring import Patterns
from alertd.mailer.kinds.masking import shown
from alertd.mailer.sources.journal import failing
from alertd.mailer.sources.journal.batches import Heading, JournalBatch
from alertd.mailer.sources.journal.failing import Death, Failing
from alertd.mailer.sources.journal.filtering import EntryFilter, redactions
from alertd.mailer.sources.journal.lines import HOLD, Lines, Writer
from alertd.mailer.sources.journal.unit_logs import LAST_LINES, UnitLog, line_of
from alertd.mailer.sources.selection import Selection
from alertd.model import LONGEST_REPORT, Event, SourceName
from alertd.systemd import naming, runs, systemctl
from alertd.systemd.journal import Entry
from alertd.systemd.runs import Run
from alertd.text.traces.exceptions import type_in

_LONGEST_LINE = 2_000
_LONGEST_OUTPUT = 4_000  # characters that are kept for reminders
_MOST_LINES = 2_000  # at each end of a run's output


class Endings:
    """For one batch."""

    def __init__(
        self, config: Config, filter_: EntryFilter, batch: JournalBatch, lines: Lines
    ) -> None:
        self.states = {
            n: s for n, s in batch.position.failing.items() if f"process.{n}" in config.sources
        }
        self.has_recovery = False
        self._config = config
        self._filter = filter_
        self._batch = batch
        self._events = batch.events
        self._lines = lines

    def take(self, source: SourceName, entry: Entry) -> None:
        """`entry` says that a run has failed or succeeded, or is a report of alertd's scripts."""
        news, is_process = runs.news_of(entry), source.section == "process"
        is_job = is_process and self._filter.is_job(source.name)
        run = runs.of(entry)
        if news == naming.REPORT and not entry["INVOCATION_ID"]:  # of a limit or a skipped run
            words = self._last_words(replace(run, began=0), entry.time)
            self._failed_once(source, self._death(source, run, words))
            return
        # A run's failure does not wait for the tasks that it has left in the background.
        lingers = (
            is_job and run.failed_at and (run.ended or float("inf")) > run.failed_at + runs.LAG
        )
        if news == runs.EXITED and not (lingers and run.failed_at == entry.time):
            return
        if is_job and news != naming.REPORT:
            is_rest = bool(lingers and news != runs.EXITED)
            self._job_has_run(source, run, entry.time, is_rest=is_rest)
        elif run.failure and not is_job:
            words = self._last_words(run, entry.time)
            death = self._death(source, run, words)
            if is_process:
                since = max(words[0].time if words else 0, death.time - HOLD)
                writer = Writer(source, run.unit)
                self._lines.forget_last_words(self._batch, writer, since, entry.time)
                self._note(source, death, is_job=False)
            else:
                self._failed_once(source, death)

    def look_after(
        self, repeat_after: Mapping[SourceName, Mapping[str, float]], now: float
    ) -> None:
        """Ends the states that are over, and reminds of those that last."""
        for name, state in list(self.states.items()):
            source, is_job = SourceName.of("process", name), self._filter.is_job(name)
            is_steady = state.is_lasting and not is_job and now >= state.steady_at
            due = failing.due(state, repeat_after[source], now)
            if not state.is_lasting and abs(now - state.last.time) > max(
                [failing.LOOP, *repeat_after[source].values()]
            ):
                del self.states[name]
            elif (is_steady or due) and not _is_meant_to_run(name, state, is_job):
                self.states[name] = replace(state, is_lasting=False, is_over=True)
            elif is_steady:
                self._end(source, state, now)
            elif due:
                self.states[name] = replace(
                    state, reminded=state.reminded | dict.fromkeys(due, now)
                )
                for address in due:
                    self._events[Heading(source, "failure", address)].append(
                        failing.reminder(state)
                    )

    def _job_has_run(self, source: SourceName, run: Run, until: float, *, is_rest: bool) -> None:
        """With `is_rest`, its failure has been seen to, and only its tasks have written since."""
        after = (run.failed_at or 0) + runs.LAG if is_rest else 0
        written = runs.output(run, self._filter.uids, until)
        # What it has sent to syslog, as sudo does, is no output.
        entries = _both_ends(e for e in written if e.time > after and e["_TRANSPORT"] != "syslog")
        state, is_all = self.states.get(source.name), self._config.mail_output(source.name) == "all"
        is_latest = not is_rest and (not state or run.began > state.last.began)
        if run.failure and is_latest:
            is_mailed = self._note(source, self._death(source, run, entries), is_job=True)
            if not is_all or (is_mailed and len(_text(entries)) <= _LONGEST_OUTPUT):
                return
        elif state and state.is_lasting and is_latest and not run.was_stopped:
            self._end(source, state, until, "" if is_all else self._shown(source, entries))
        if is_all:
            ignore = Patterns(self._config.ignored(source))
            texts = (without_colours(entry["MESSAGE"]).rstrip("\r") for entry in entries)
            lines = (text for text in texts if not ignore.find([text]))
            if (text := "\n".join(lines)).strip():
                result = (("Result", run.result),) * (run.result != "ok")
                event = Event(
                    clip_middle(text, 2 * LONGEST_REPORT),
                    run.began,
                    key=run.short_id,
                    context=result,
                )
                self._events[Heading(source, "report")].append(event)
        else:
            self._events[Heading(source, "output")] += self._complaints(source, run, entries)

    def _complaints(self, source: SourceName, run: Run, entries: list[Entry]) -> list[Event]:
        """One event for all that a run has complained of, and one for each quiet entry."""
        log = UnitLog(line_of(entry, is_process=True, stderr=Level.ERROR) for entry in entries)
        selection = Selection(self._config, source, Level.WARNING)
        whole = log.take_all(Level.DEBUG)
        found = [(entry, event) for entry in whole if (event := selection.event(entry))]
        quiet = [event for _, event in found if event.is_quiet]
        if not (errors := [(entry, event) for entry, event in found if not event.is_quiet]):
            return quiet
        _, worst = max(errors, key=lambda each: each[0].level or Level.ERROR)
        if errors[1:]:
            text = "\n".join(event.message for _, event in errors)
            worst = worst._replace(message=clip_middle(text, 2 * LONGEST_REPORT))
        return [*quiet, worst._replace(context=(*worst.context, ("run", run.short_id)))]

    def _note(self, source: SourceName, death: Death, *, is_job: bool) -> bool:
        """Whether it is mailed."""
        if self._is_ignored(source, death):
            return False
        verdict = failing.after_death(self.states.get(source.name), death, is_job=is_job)
        self.states[source.name] = verdict.state
        self._events[Heading(source, verdict.sort)].append(death.event())
        return verdict.sort != "more"

    def _failed_once(self, source: SourceName, death: Death) -> None:
        if not self._is_ignored(source, death):
            self._events[Heading(source, "failure")].append(death.event())

    def _end(self, source: SourceName, state: Failing, now: float, output: str = "") -> None:
        self.states[source.name], event = failing.ended(state, source.name, now, output)
        self._events[Heading(source, "failure")].append(event)
        self.has_recovery = True

    def _is_ignored(self, source: SourceName, death: Death) -> bool:
        """Not by its output, or a line that is ignored would hide the crash after it."""
        return Patterns(self._config.ignored(source)).find([death.title.partition(": ")[0]])

    def _last_words(self, run: Run, until: float) -> list[Entry]:
        entries = runs.output(run, self._filter.uids, until, backwards=True)
        return list(islice(entries, LAST_LINES))[::-1]

    def _death(self, source: SourceName, run: Run, entries: list[Entry]) -> Death:
        who = source.name if source.section == "process" else run.unit
        output = self._shown(source, entries)
        # A crash loop is one kind whatever it prints, unless it dies of something else.
        cause = f"{naming.without_serial(who)} {run.failure} {type_in(output)}"
        said = titles.cause_in(output)
        title = f"{who} {run.failure}" + f": {said}" * bool(said and run.id)
        time = run.failed_at or run.began
        return Death(run.unit, run.began, time, cause, title, output)

    def _shown(self, source: SourceName, entries: list[Entry]) -> str:
        return fitted(
            shown(folded(_text(entries)), redactions(self._config, source)), _LONGEST_OUTPUT
        )


def _text(entries: list[Entry]) -> str:
    lines = (without_colours(entry["MESSAGE"][:_LONGEST_LINE]).rstrip("\r") for entry in entries)
    return clip_middle("\n".join(lines), 2 * LONGEST_REPORT)


def _both_ends(entries: Iterable[Entry]) -> list[Entry]:
    rest = iter(entries)
    first = list(islice(rest, _MOST_LINES))
    last = deque(rest, maxlen=_MOST_LINES + 1)
    if len(last) > _MOST_LINES:
        last[0] = Entry(last[0].time, {"MESSAGE": "[...]"})
    return [*first, *last]


def _is_meant_to_run(name: str, state: Failing, is_job: bool) -> bool:
    """One that a person has stopped neither fails nor works."""
    try:
        units = systemctl.show([naming.timer_unit(name)] if is_job else state.units, "ActiveState")
    except AlertdError:
        return True
    return any(facts["ActiveState"] in ("active", "activating") for facts in units)

import { isSetAside, openItems } from './assign.ts';
import type { CheckResult, Finding, Notice } from './events.ts';
import type { Situation } from './situation.ts';
import { changedCode, failingChecks, type JudgedIteration, type RunState } from './state.ts';
import { count, listOf, oneLine, quoted, sentence } from './text.ts';

const MOST_OF_A_KIND = 3;

/** Where one iteration's words and deeds differ, and what else was seen of it. */
export function iterationFindings(iteration: JudgedIteration): Finding[] {
  return [...claimFindings(iteration), ...fileFindings(iteration), ...processFindings(iteration)];
}

export function checkFindings(state: RunState): Finding[] {
  const failing = failingChecks(state);
  return failing.slice(0, MOST_OF_A_KIND).map((result) => failure(result));
}

export function proofFindings({ proof }: RunState): Finding[] {
  if (!proof) return [];
  if (proof.weakened) {
    const text =
      `The checks pass only because this run changed ${listOf(proof.weakened.files)}. Put back what they meant ` +
      '(git log shows how they were) and mend the code instead. If the task needs that change, say so and stop.';
    return [{ kind: 'weakened', text, output: proof.weakened.results.find((result) => !result.passed)?.output }];
  }
  const where = ({ kind }: CheckResult) =>
    kind === 'item'
      ? ' on the last commit: later work broke it, or it needs a file that git ignores'
      : ' on a clean copy of the last commit, which has no ignored or leftover files';
  const failing = proof.results.filter((result) => !result.passed);
  return failing.slice(0, MOST_OF_A_KIND).map((result) => failure(result, where(result)));
}

export function noticeFinding({ kind, text, output }: Notice): Finding {
  return { kind: 'person', text: kind === 'guidance' ? `Guidance from the user: ${text}` : text, output };
}

/** What this work's last try asked of a person, and the answers that other items' iterations were the first to read. */
export function answerFindings(state: RunState, last: JudgedIteration | undefined): Finding[] {
  const question = last?.finished.statements.blocked;
  if (!last || question === undefined) return [];
  const since = state.guidance.filter(({ at }) => at >= last.started.at).map(({ notice }) => notice);
  const alreadyRead = since.filter((notice) => !state.notices.includes(notice));
  const asked = sentence(`Iteration ${last.number} set this aside for a person, saying: ${oneLine(question, 600)}`);
  return [{ kind: 'person', text: asked }, ...alreadyRead.map(noticeFinding)];
}

export function setAsideFindings(situation: Situation): Finding[] {
  const titles = openItems(situation.items)
    .filter((item) => isSetAside(situation, item))
    .map(({ text }) => quoted(text));
  if (titles.length === 0) return [];
  const text = `Set aside, and not done: ${listOf(titles, MOST_OF_A_KIND)}. If your work needs that, use \`loop blocked\`.`;
  return [{ kind: 'observed', text }];
}

function failure(result: CheckResult, where = ''): Finding {
  const command = `\`${oneLine(result.command)}\``;
  const verdict = result.kind === 'until' ? `The goal ${command} is not met` : `${command} fails`;
  const hosts = result.refusedHosts ? ` The sandbox refused it ${listOf(result.refusedHosts)}.` : '';
  return { kind: 'failing', text: `${verdict}${where} (exit ${result.code}).${hosts}`, output: result.output };
}

function claimFindings(iteration: JudgedIteration): Finding[] {
  const { number, orientation, finished, checkpoint, judged } = iteration;
  const findings: Finding[] = judged.undone.slice(0, MOST_OF_A_KIND).map((item) => ({
    kind: 'undone',
    text: `Iteration ${number} claimed ${quoted(item.text)}, but ${item.why}, so it is open again.`,
    output: judged.results.find((result) => result.item === item.id && !result.passed)?.output,
  }));
  const add = (kind: Finding['kind'], text: string) => findings.push({ kind, text });

  if (judged.undone.length > MOST_OF_A_KIND) add('undone', `${judged.undone.length} claims were undone in all.`);
  const failing = judged.results.find((result) => !result.passed && result.kind !== 'item');
  const claimedAll = finished.statements.done && !orientation.assignment;
  const leftNothingOpen = judged.closed.length > 0 && judged.items.done === judged.items.total;
  if (failing && (claimedAll || leftNothingOpen)) {
    add('mismatch', `Iteration ${number} claimed to be finished, but \`${oneLine(failing.command)}\` fails.`);
  }
  const doubtful = judged.closed.filter((item) => item.basis === 'doubtful').map((item) => quoted(item.text));
  if (doubtful.length > 0) {
    const how = changedCode(iteration) ? 'unassigned' : 'with no change to the code';
    add('mismatch', `Iteration ${number} claimed ${listOf(doubtful, MOST_OF_A_KIND)} ${how}; an audit will follow.`);
  }
  if (checkpoint.reopened.length > 0) {
    const reopened = checkpoint.reopened.map((item) => quoted(item.text));
    add('observed', `Iteration ${number} reopened ${listOf(reopened, MOST_OF_A_KIND)}.`);
  }
  const { summary, blocked, request } = finished.statements;
  const onlyTalked = !changedCode(iteration) && checkpoint.claimed.length === 0 && !blocked && !request;
  if (onlyTalked && summary) add('observed', `Iteration ${number} changed no code, and said: ${oneLine(summary, 400)}`);
  return findings;
}

function fileFindings({ number, checkpoint, judged }: JudgedIteration): Finding[] {
  const findings: Finding[] = [];
  if (checkpoint.restored.length > 0) {
    findings.push({
      kind: 'undone',
      text: `Iteration ${number} changed what it may not, and this was put back: ${listOf(checkpoint.restored)}.`,
    });
  }
  if (checkpoint.nestedRepositories.length > 0) {
    const folders = listOf(checkpoint.nestedRepositories);
    findings.push({
      kind: 'observed',
      text: `${folders} held a git repository; its files were kept, its .git was not.`,
    });
  }
  if (judged.setAside) {
    const output = judged.results.find((result) => judged.broke.includes(result.command))?.output;
    findings.push({
      kind: 'undone',
      text: `Iteration ${number}'s result was set aside: ${judged.setAside.why}.`,
      output,
    });
  }
  const flaky = judged.results.filter((result) => result.flaky).map((result) => `\`${result.command}\``);
  if (flaky.length > 0) findings.push({ kind: 'observed', text: `${listOf(flaky)} failed once and then passed.` });
  return findings;
}

function processFindings({ number, finished, judged }: JudgedIteration): Finding[] {
  const { ending, failedTools, refusedHosts } = finished;
  const findings: Finding[] = [];
  const observe = (text: string, output?: string) => findings.push({ kind: 'observed', text: sentence(text), output });

  if (ending.kind === 'cut') observe(`Iteration ${number} was cut, and its work kept: ${ending.detail}`);
  if (ending.kind === 'failed') observe(`Iteration ${number} failed: ${oneLine(ending.message)}`);
  if (failedTools.last && judged.closed.length === 0) {
    const { call, output } = failedTools.last;
    observe(`${count(failedTools.count, 'tool call')} failed in iteration ${number}; the last was \`${call}\``, output);
  }
  if (refusedHosts.length > 0) {
    observe(`The sandbox refused ${listOf(refusedHosts)}. Only a person can allow a host, under sandbox.hosts`);
  }
  return findings;
}

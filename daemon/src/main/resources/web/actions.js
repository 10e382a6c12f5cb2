// The buttons that make Lockstep do something: the question before, the progress during, and the outcome after.
import {post, Refused} from './api.js';
import {element, headline, openDialog, paragraph, progressBar} from './dom.js';
import {count, counted, time} from './format.js';
import {notify, withdraw} from './notices.js';
import {repaired, resynced, verified} from './outcomes.js';

// Each holds a connection until it ends. A browser opens six to one server, and the polls need theirs.
const MOST_PENDING = 3;

const ACTIONS = {
  'pause': {noun: 'The pause'},
  'resume': {noun: 'Resuming'},
  'skip-ddl': {
    noun: 'Skipping the schema change', verb: 'Skip the schema change',
    cost: 'Lockstep passes over it, and copies its tables again. If ClickHouse had refused it, every table is copied.',
  },
  'verify': {
    noun: 'The verification', verb: 'Verify', outcome: verified,
    cost: 'This reads every row from the source and from ClickHouse.',
  },
  'repair': {
    noun: 'The repair', verb: 'Repair', outcome: repaired,
    cost: 'This reads every row from both sides, and makes those that differ in ClickHouse equal to the source.',
  },
  'resync': {
    noun: 'The resync', verb: 'Resync', outcome: resynced,
    cost: 'This reads every row from the source again, and writes those that differ. It cannot be cancelled.',
  },
};

const pending = new Map();
const outcomes = new Map();
let progress = null;
let serial = 0;

export const mayStartMore = () => pending.size < MOST_PENDING;

function showPending() {
  const comparing = progress?.tables ? [paragraph(
    progressBar(progress.tables_done / progress.tables + progress.rows_read / (progress.rows_estimated || 1), 2),
    `${count(progress.tables_done)} of ${counted(progress.tables, 'table')} compared, `,
    `${count(progress.rows_read)} of about ${counted(progress.rows_estimated, 'row')} read on both sides`)] : [];
  const titles = pending.size || !comparing.length ? [...pending.values()] : ['A verification or repair'];
  if (!titles.length) return withdraw('pending');
  notify('pending', '', [...pending.keys()].join(), ...titles.map(title => headline(`${title} is under way…`)), ...comparing);
}

function showOutcomes() {
  for (const [key, {describe, at}] of outcomes) {
    const outcome = describe();
    if (outcome) notify(key, outcome.tone, key, ...outcome.content, element('p', 'quiet', time(at)));
    else forget(key);
  }
}

function forget(key) {
  outcomes.delete(key);
  withdraw(key);
}

// The progress is Lockstep's, so it also shows what another tab or a command has begun.
export function showActions(latestProgress) {
  progress = latestProgress;
  showPending();
  showOutcomes();
}

function failed(title, failure) {
  // 502 and 504 are a proxy's.
  const refused = failure instanceof Refused && ![502, 504].includes(failure.status);
  return () => ({
    tone: 'bad',
    content: refused ? [headline(`${title} failed.`), paragraph(failure.message)]
      : [headline(`${title} got no answer.`), paragraph('If Lockstep runs, the work may be going on. The list of tables shows how far it has come.')],
  });
}

// With no table, a verification, repair or resync is of all of them.
export async function act(action, table, context = []) {
  const {noun, verb, cost, outcome} = ACTIONS[action];
  const subject = table ?? 'all tables';
  const order = outcome ? `${verb} ${subject}` : verb;
  if (cost && !await openDialog(`${order}?`, [...context, paragraph(cost)], verb)) return;
  const title = outcome ? `${noun} of ${subject}` : noun;
  const key = `outcome-${++serial}`;
  [...outcomes.keys()].forEach(forget);
  pending.set(key, title);
  showPending();
  const describe = await post(action, outcome && {tables: table ? [table] : []})
    .then(reply => outcome?.(title, reply), failure => failed(title, failure));
  pending.delete(key);
  if (describe) outcomes.set(key, {describe, at: Date.now()});
  showActions(null);
}

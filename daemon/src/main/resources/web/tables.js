// The list of tables. Its order changes only when the operator asks, so a click hits the table that it was aimed at.
import {$, actionButton, element, fill, openDialog, paragraph, progressBar, showState, terms} from './dom.js';
import {describeFinding, findingOf} from './findings.js';
import {ago, count, counted, lag, shortCount, time, words} from './format.js';

const PAGE_ROWS = 50;

let tables = new Map();
let order = [];
let page = 0;
let now = null;
let live = false;
let actionsAllowed = false;

const urgency = table => table.error ? 4 : table.last_verification?.differences ? 3 : table.state === 'copying' ? 2 : Math.sign(table.debts.length);

function sortedNames() {
  const wanted = $('filter').value.trim().toLowerCase();
  return [...tables.values()]
    .filter(table => `${table.name} ${words(table.state)}`.toLowerCase().includes(wanted))
    .sort((a, b) => urgency(b) - urgency(a))
    .map(table => table.name);
}

function backfillText({paying, reason, rows_done: done, rows_estimated: estimated}) {
  return paying ? `${reason}: ${count(done)} of about ${count(estimated)}` : `waiting for a copy: ${reason}`;
}

function note(table) {
  const [first] = table.debts;
  if (table.error) return [element('span', 'bad', table.error)];
  if (!first) return [];
  if (!first.paying) return [backfillText(first)];
  return [progressBar(first.rows_done, first.rows_estimated), `${first.reason}: ${counted(first.rows_done, 'row')} read`];
}

function verdict(last) {
  if (!last) return element('span', 'quiet', 'not verified');
  if (last.differences) return element('span', 'bad', counted(last.differences, 'difference'));
  return last.undecided ? element('span', '', `${count(last.undecided)} undecided`) : element('span', 'good', 'equal');
}

function showRow(row, name) {
  const table = tables.get(name);
  const last = table?.last_verification;
  const cells = table ? {
    note: note(table),
    stored: [shortCount(table.stored_rows)],
    written: [shortCount(table.rows)],
    lag: [lag(live ? table.lag_seconds : null)],
    changed: [table.last_change_at && live ? ago(table.last_change_at, now) : '–'],
    verdict: [verdict(last)],
    verified: last && live ? [ago(last.at, now)] : [],
  } : {note: ['dropped, renamed or no longer replicated']};
  row.dataset.table = name;
  fill(row.querySelector('.name'), name);
  for (const part of ['note', 'stored', 'written', 'lag', 'changed', 'verdict', 'verified']) {
    fill(row.querySelector(`.${part}`), ...cells[part] ?? []);
  }
  showState(row.querySelector('.badge'), !live ? 'unknown' : table?.state ?? 'gone');
  row.querySelectorAll('button').forEach(button => button.disabled = !table || (button.dataset.action && !actionsAllowed));
}

// A new table joins at the end, and one that is gone keeps its row.
function showList() {
  const sorted = sortedNames();
  order = tables.size ? [...new Set([...order, ...sorted])] : [];
  page = Math.max(0, Math.min(page, Math.ceil(order.length / PAGE_ROWS) - 1));
  const first = page * PAGE_ROWS;
  const shown = order.slice(first, first + PAGE_ROWS);
  fill($('shown'), shown.length ? `${count(first + 1)}–${count(first + shown.length)} of ${count(order.length)}` : 'none');
  $('sort').disabled = order.every((name, i) => name === sorted[i]);
  $('previous').disabled = page === 0;
  $('next').disabled = first + shown.length === order.length;

  // Rows are reused, so that a button keeps its focus and a click is not lost to a poll.
  const body = $('tables');
  while (body.rows.length > shown.length) body.deleteRow(-1);
  while (body.rows.length < shown.length) body.append($('table-row').content.firstElementChild.cloneNode(true));
  shown.forEach((name, i) => showRow(body.rows[i], name));
}

export function showTables(status, mayAct) {
  tables = new Map(status.tables.map(table => [table.name, table]));
  [now, live, actionsAllowed] = [status.at, true, mayAct];
  showList();
}

export function showTablesAsOld() {
  [live, actionsAllowed] = [false, false];
  showList();
}

export function showDetails(name) {
  const table = tables.get(name);
  const last = table.last_verification;
  const finding = findingOf(name);
  const facts = terms({
    'As of': time(now),
    'In ClickHouse': table.replica,
    'State': words(table.state),
    ...table.error && {'Cause': table.error},
    ...table.debts.length && {'Copies': table.debts.map(backfillText).join('; ')},
    'Rows': `${count(table.stored_rows)} stored, ${count(table.rows)} written`,
    'Last change': table.last_change_at ? time(table.last_change_at) : 'none since Lockstep started',
    'Errors': count(table.errors),
    'Verification': element('span', '', verdict(last), last ? ` in ${counted(last.rows, 'row')}, at ${time(last.at)}` : ''),
  });
  const unseen = last?.differences ? [paragraph(actionButton('Verify to see the rows', 'verify', name))] : [];
  openDialog(name, [element('dl', '', ...facts), ...finding ? describeFinding(finding) : unseen]);
}

function turnTo(number) {
  page = number;
  showList();
}

function sortAgain() {
  order = [];
  turnTo(0);
}

$('filter').oninput = $('sort').onclick = sortAgain;
$('previous').onclick = () => turnTo(page - 1);
$('next').onclick = () => turnTo(page + 1);

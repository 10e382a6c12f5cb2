// Polls the status, and shows the pipeline. The other modules each have one part of the page.
import {act, mayStartMore, showActions} from './actions.js';
import {get, read, signIn} from './api.js';
import {$, actionButton, element, fill, headline, openDialog, paragraph, showState, terms} from './dom.js';
import {forgetOutdatedFindings} from './findings.js';
import {bytes, count, counted, lag, rate, time, words} from './format.js';
import {notify, withdraw} from './notices.js';
import {showDetails, showTables, showTablesAsOld} from './tables.js';

const POLL_MILLIS = 1000;
const MOST_NAMED = 3;

let latest = null;

function drawChart(id, samples, field, format) {
  const times = samples.map(sample => Date.parse(sample.at));
  const span = times.at(-1) - times[0] || 1;
  const peak = Math.max(0, ...samples.map(sample => sample[field] ?? 0));
  const steps = samples.map((sample, i) => sample[field] === null ? '' :
    `${i && samples[i - 1][field] !== null ? 'L' : 'M'}${100 * (times[i] - times[0]) / span} ${100 - 100 * sample[field] / (peak || 1)}`);
  $(`${id}-chart`).firstChild.setAttribute('d', steps.join(''));
  fill($(`${id}-scale`), samples.length > 1 ? `Peak ${format(peak)} since ${time(times[0]).slice(11)}` : '');
}

function viewsText(views) {
  const behind = views.lag_seconds === null ? 'no cut yet' : `${views.lag_seconds.toFixed(1)} s behind`;
  return views.waiting_for ? `${behind}, waiting for ${views.waiting_for}` : behind;
}

function showFacts(status) {
  fill($('facts'), ...terms({
    'Streamed': counted(status.counts.streamed_rows, 'row'),
    'Copied': `${counted(status.counts.copied_rows, 'row')}, ${count(status.counts.unchanged_rows)} found equal`,
    ...status.retained_log_bytes !== null && {'Retained log': bytes(status.retained_log_bytes)},
    ...status.consistent_views && {'Consistent views': viewsText(status.consistent_views)},
    'Position': status.position_text ?? 'none yet',
  }));
}

function showEvents(events) {
  const items = [...events].reverse().map(event => element('li', '',
    element('time', 'quiet', time(event.at)),
    element('span', `badge ${event.kind}`, words(event.kind)),
    element('span', '', event.text)));
  fill($('events'), ...items.length ? items : [element('li', 'quiet', 'None yet.')]);
}

function showTrouble({state, last_error: error, last_error_at: since, can_skip_ddl: skippable}) {
  if (!error) return withdraw('trouble');
  const halted = state === 'halted';
  const remedies = [actionButton('Try again', 'resume'), ...skippable ? [' ', actionButton('Skip the schema change', 'skip-ddl')] : []];
  notify('trouble', 'bad', halted ? since : 'retrying',
    headline(`${halted ? 'Halted' : 'Retrying'} since ${time(since)}.`), paragraph(error), ...halted ? [paragraph(...remedies)] : []);
}

function showSetAside(aside) {
  if (!aside.length) return withdraw('aside');
  notify('aside', 'bad', aside.map(table => table.name).join(),
    ...aside.slice(0, MOST_NAMED).map(table => paragraph(element('strong', '', `${table.name} is set aside. `), table.error)),
    ...aside.length > MOST_NAMED ? [paragraph(`So are ${counted(aside.length - MOST_NAMED, 'more table')}.`)] : []);
}

function showWarnings(warnings) {
  if (!warnings.length) return withdraw('warnings');
  notify('warnings', 'wait', warnings.join(), ...warnings.map(warning => paragraph(warning)));
}

function showHeader(state) {
  document.title = `${latest ? `${latest.name}: ` : ''}${state} · Lockstep`;
  showState($('state'), state);
}

function show(status, samples, progress) {
  latest = status;
  const aside = status.tables.filter(table => table.error);
  const mayAct = ['streaming', 'copying'].includes(status.state) && mayStartMore();
  document.body.classList.remove('stale');
  $('login').hidden = true;
  withdraw('gone');
  showHeader(status.state);
  fill($('name'), status.name);
  showWarnings(status.warnings);
  showSetAside(aside);
  showTrouble(status);
  $('pause').disabled = ['paused', 'standby'].includes(status.state);
  $('resume').disabled = !['paused', 'halted'].includes(status.state) && !aside.length;
  $('verify').disabled = $('repair').disabled = $('resync').disabled = !mayAct;
  fill($('lag'), lag(status.lag_seconds));
  fill($('rate'), samples.length ? rate(samples.at(-1).rows_per_second) : '–');
  drawChart('lag', samples, 'lag_seconds', lag);
  drawChart('rate', samples, 'rows_per_second', rate);
  showFacts(status);
  showEvents(status.events);
  showTables(status, mayAct);
  forgetOutdatedFindings(status.tables);
  showActions(progress);
}

function showAsOld(failure) {
  const locked = failure.status === 401;
  document.body.classList.add('stale');
  document.querySelectorAll('nav [data-action]').forEach(button => button.disabled = true);
  ['trouble', 'aside', 'warnings'].forEach(withdraw);
  showHeader(locked ? 'locked' : 'unreachable');
  fill($('lag'), '–');
  fill($('rate'), '–');
  showTablesAsOld();
  showActions(null);
  if (!locked) {
    const age = latest ? ` What the page shows is from ${time(latest.at)}.` : '';
    notify('gone', 'bad', 'gone', headline(`Lockstep does not answer.${age}`), ...failure.status ? [paragraph(failure.message)] : []);
    return;
  }
  withdraw('gone');
  if ($('login').hidden) {
    $('login').hidden = false;
    $('token').focus();
  }
}

async function poll() {
  try {
    // Only the status is answered however busy the port is.
    const ask = () => Promise.all([read('status'), read('trend').catch(() => []), read('verify').catch(() => null)]);
    if (!document.hidden) await ask().then(answers => show(...answers), showAsOld);
  } finally {
    setTimeout(poll, latest?.tables.length > 1000 ? 3 * POLL_MILLIS : POLL_MILLIS);
  }
}

// A link could not carry the token.
async function view(title, path) {
  const text = await get(path)
    .then(async reply => path.startsWith('api/') ? JSON.stringify(await reply.json(), null, 2) : reply.text())
    .catch(failure => failure.message);
  openDialog(title, [element('pre', '', text)]);
}

document.onclick = ({target}) => {
  const button = target.closest('button');
  if (!button) return;
  const {action, details, view: path} = button.dataset;
  const table = button.closest('[data-table]')?.dataset.table;
  if (action) {
    button.closest('dialog')?.close();
    act(action, table, action === 'skip-ddl' ? [paragraph(latest.last_error)] : []);
  } else if (details !== undefined) {
    showDetails(table);
  } else if (path) {
    view(button.textContent, path);
  }
};

$('login').onsubmit = async event => {
  event.preventDefault();
  const token = $('token').value.trim();
  $('token').value = '';
  fill($('refusal'));
  // 431: longer than a header may be.
  await signIn(token).catch(failure => fill($('refusal'),
    [401, 431].includes(failure.status) ? 'That token is wrong.' : `The token could not be checked. ${failure.message}`));
};

poll();

// Words the answer to an action. Each gives a function for the notice, which returns nothing once it no longer holds.
import {element, headline, paragraph} from './dom.js';
import {describeFinding, findingOf, rememberFindings} from './findings.js';
import {count, counted} from './format.js';

const MOST_LISTED = 5;

function listed(items, describe, noun) {
  const rest = items.length - MOST_LISTED;
  return [...items.slice(0, MOST_LISTED).flatMap(describe), ...rest > 0 ? [element('p', 'quiet', `And ${counted(rest, `more ${noun}`)}.`)] : []];
}

// Hundreds of tables can have one cause, such as a pause.
function troubles(tables) {
  const byCause = new Map(tables.map(table => [table.trouble, []]));
  tables.forEach(table => byCause.get(table.trouble).push(table.name));
  const subject = names => names.length > 1 ? `${names[0]} and ${count(names.length - 1)} more` : names[0];
  return listed([...byCause], ([cause, names]) => paragraph(`${subject(names)}: ${cause}`), 'cause');
}

export function verified(title, report) {
  rememberFindings(report);
  const failed = report.tables.filter(table => table.trouble);
  const compared = report.tables.filter(table => !table.trouble);
  const unequal = compared.filter(table => table.verdict !== 'equal');
  const tally = [['differs', 'not equal'], ['undecided', 'undecided'], ['equal', 'equal']]
    .map(([verdict, text]) => [compared.filter(table => table.verdict === verdict).length, text])
    .filter(([tables]) => tables).map(([tables, text]) => `${counted(tables, 'table')} ${text}`).join(', ');
  const rows = compared.reduce((sum, table) => sum + table.source_rows, 0);
  const end = failed.length ? `is incomplete: ${count(failed.length)} of ${counted(report.tables.length, 'table')} not compared` : 'has ended';
  return () => {
    const holding = unequal.filter(table => findingOf(table.name) === table);
    if (unequal.length && !holding.length && !failed.length) return null;
    return {
      tone: report.verdict === 'equal' ? 'good' : 'bad',
      content: [
        headline(`${title} ${end}.`),
        ...tally ? [paragraph(`${tally}. ${counted(rows, 'row')} compared.`)] : [],
        ...troubles(failed),
        ...listed(holding, describeFinding, 'table'),
      ],
    };
  };
}

function describeRepair(table) {
  const parts = [
    ...table.mended ? [`${counted(table.mended, 'row')} mended${table.copied ? ' by copying the table' : ''}`] : [],
    ...table.undecided ? [`${counted(table.undecided, 'row')} kept changing and could not be compared`] : [],
    ...table.unmendable,
  ];
  return paragraph(`${table.name}: ${parts.join('; ')}.`);
}

export function repaired(title, {tables}) {
  const failed = tables.filter(table => table.trouble);
  const unfinished = tables.filter(table => !table.trouble && (table.undecided || table.unmendable.length));
  const finished = tables.filter(table => !failed.includes(table) && !unfinished.includes(table));
  const mended = tables.reduce((sum, table) => sum + table.mended, 0);
  const left = failed.length + unfinished.length;
  const end = left ? `is incomplete: ${counted(left, 'table')} not repaired in full` : 'has ended';
  return () => ({
    tone: left ? 'bad' : 'good',
    content: [
      headline(`${title} ${end}. ${tables.length ? `${counted(mended, 'row')} mended.` : 'There was nothing to mend.'}`),
      ...troubles(failed),
      ...listed([...unfinished, ...finished], describeRepair, 'table'),
    ],
  });
}

export const resynced = title => () => ({tone: 'good', content: [headline(`${title} has ended.`)]});

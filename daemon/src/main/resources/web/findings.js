// What this tab's verifications have found in each table, for as long as it holds.
import {actionButton, element, paragraph} from './dom.js';
import {count, counted} from './format.js';

const KINDS = {missing_in_target: 'missing', extra_in_target: 'extra', value_mismatch: 'changed', delete_mismatch: 'hidden'};
const HEADINGS = ['Row', 'Is', 'Column', 'Source', 'ClickHouse'];

const findings = new Map();

export const findingOf = name => findings.get(name)?.table;

export function rememberFindings(report) {
  for (const table of report.tables) {
    if (table.verdict === 'equal') findings.delete(table.name);
    else findings.set(table.name, {table, at: Date.parse(report.at), inStatus: false});
  }
}

// A later verification or repair has a newer time, and a copy takes the verification out of the status.
export function forgetOutdatedFindings(tables) {
  for (const {name, last_verification: last} of tables) {
    const finding = findings.get(name);
    if (!finding) continue;
    if (last ? Date.parse(last.at) > finding.at : finding.inStatus) findings.delete(name);
    finding.inStatus = last !== null;
  }
}

function sampleRows(sample) {
  const key = Object.entries(sample.key).map(part => part.join(' = ')).join(', ') || counted(sample.rows, 'row');
  const columns = sample.columns.length ? sample.columns : [{}];
  return columns.map((column, i) => element('tr', '',
    ...[i ? '' : key, i ? '' : KINDS[sample.kind], column.name, column.source, column.target].map(text => element('td', '', text ?? ''))));
}

function samples(table, differing) {
  const head = element('tr', '', ...HEADINGS.map(heading => element('th', '', heading)));
  const listed = table.samples.reduce((sum, sample) => sum + sample.rows, 0);
  return [
    element('div', 'samples', element('table', '', head, ...table.samples.flatMap(sampleRows))),
    ...listed < differing ? [element('p', 'quiet', `These are ${count(listed)} of ${counted(differing, 'row')}.`)] : [],
  ];
}

export function describeFinding(table) {
  const kinds = Object.entries(table.counts).filter(([, rows]) => rows);
  const differing = kinds.reduce((sum, [, rows]) => sum + rows, 0);
  const parts = [
    ...kinds.map(([kind, rows]) => `${counted(rows, 'row')} ${KINDS[kind]}`),
    ...table.undecided ? [`${counted(table.undecided, 'row')} kept changing and could not be compared`] : [],
    ...table.shape.map(flaw => flaw.text + (flaw.corrected ? ', which is corrected now' : '')),
    ...table.trouble ? [`not compared to the end. ${table.trouble}`] : [],
  ];
  return [
    paragraph(element('strong', '', table.name), `: ${parts.join('; ')}`),
    ...table.samples.length ? samples(table, differing) : [],
    ...differing ? [paragraph(actionButton(`Repair ${table.name}`, 'repair', table.name))] : [],
  ];
}

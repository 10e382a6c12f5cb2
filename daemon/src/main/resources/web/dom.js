// Names and messages come from users' databases: they reach the page only as text nodes, never as HTML.
import {words} from './format.js';

export const $ = id => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

export const paragraph = (...children) => element('p', '', ...children);
export const headline = text => paragraph(element('strong', '', text));
export const terms = pairs => Object.entries(pairs).flatMap(([term, text]) => [element('dt', '', term), element('dd', '', text)]);
export const progressBar = (done, total) => Object.assign(element('progress', ''), {max: Math.max(total, done, 1), value: done});

export function actionButton(label, action, table) {
  const button = element('button', '', label);
  Object.assign(button.dataset, {action}, table && {table});
  return button;
}

// Leaves equal content alone, so that a selection or a click survives the next poll.
export function fill(parent, ...children) {
  const fresh = parent.cloneNode();
  fresh.append(...children);
  if (!fresh.isEqualNode(parent)) parent.replaceChildren(...fresh.childNodes);
}

export function showState(badge, state) {
  fill(badge, words(state));
  badge.className = `badge ${state}`;
}

// Resolves to whether the button with this label closed it. Without a label it only informs.
export function openDialog(title, content, label) {
  const dismiss = Object.assign(element('button', 'cancel', label ? 'Cancel' : 'Close'), {autofocus: true});
  const accept = label ? [Object.assign(element('button', 'accept', label), {value: 'accepted'})] : [];
  const buttons = Object.assign(element('form', '', dismiss, ...accept), {method: 'dialog'});
  const dialog = element('dialog', '', element('h3', '', title), ...content, buttons);
  dialog.ariaLabel = title;
  document.body.append(dialog);
  dialog.showModal();
  return new Promise(resolve => dialog.onclose = () => {
    dialog.remove();
    resolve(dialog.returnValue === 'accepted');
  });
}

// The notices. They float over the page, so they are in sight wherever it is scrolled to, and move nothing.
import {$, element, fill} from './dom.js';

function create(key) {
  const dismiss = Object.assign(element('button', 'dismiss', '×'), {ariaLabel: 'Dismiss'});
  const notice = Object.assign(element('div', 'notice', element('div', ''), dismiss), {id: `notice-${key}`});
  dismiss.onclick = () => setDismissed(notice, true);
  return notice;
}

function setDismissed(notice, dismissed) {
  notice.hidden = dismissed;
  offerRestore();
}

function offerRestore() {
  $('restore').disabled = !$('notices').querySelector('.notice[hidden]');
}

// One that was dismissed comes back once it is about another subject.
export function notify(key, tone, subject, ...content) {
  const notice = $(`notice-${key}`) ?? create(key);
  if (notice.dataset.subject !== subject) {
    $('notices').prepend(notice);
    $('notices').scrollTop = 0;
    setDismissed(notice, false);
  }
  Object.assign(notice.dataset, {tone, subject});
  fill(notice.firstChild, ...content);
}

export function withdraw(key) {
  $(`notice-${key}`)?.remove();
  offerRestore();
}

$('restore').onclick = () => [...$('notices').children].forEach(notice => setDismissed(notice, false));

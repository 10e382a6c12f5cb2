// Numbers and times as text.
export const count = number => number === null ? '–' : number.toLocaleString('en-US');
export const shortCount = number => number < 1e7 ? count(number) : number.toLocaleString('en-US', {notation: 'compact', maximumSignificantDigits: 4});
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
export const rate = value => `${count(value)} rows/s`;
export const time = instant => new Date(instant).toLocaleString('sv-SE');
export const words = name => name.replace('_', ' ');
export const lag = seconds => seconds === null ? '–' : seconds < 10 ? `${seconds.toFixed(2)} s` : duration(seconds);

// Both instants are Lockstep's, so the browser's clock may be wrong.
export const ago = (instant, now) => `${duration(Math.max(0, Date.parse(now) - Date.parse(instant)) / 1000)} ago`;

function duration(seconds) {
  const [unit, length] = [['days', 86400], ['h', 3600], ['min', 60]].find(each => seconds >= 2 * each[1]) ?? ['s', 1];
  return `${count(Math.round(seconds / length))} ${unit}`;
}

export function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(value, 1)) / 10));
  return `${(value / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

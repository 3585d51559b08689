import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { quote } from 'shell-quote';

/** A real terminal: a tmux server of its own, with its socket in `folder`, that runs one command. */
export function openTerminal(argv, { folder, cwd, env, columns, rows = 40 }) {
  const options = { cwd, env: { ...env, LANG: 'C.UTF-8', SHELL: '/bin/sh' }, encoding: 'utf8' };
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-S', join(folder, 'tmux'), '-f', '/dev/null', ...args], options);
  const variable = (name) => tmux('display-message', '-p', `#{${name}}`).trim();
  // The shell outlives Ctrl-C and the command, and puts the exit code in the terminal's title.
  const script = `trap : INT; ${quote(argv)}; printf '\\033]2;exit %s\\007' $?; exec cat`;
  tmux('new-session', '-d', '-x', String(columns), '-y', String(rows), script);
  return {
    /** With all that has scrolled away. A line that the terminal wrapped is joined again. */
    text: () => tmux('capture-pane', '-p', '-J', '-S', '-').replace(/ +$/gm, '').trimEnd(),
    screenInColour: () => tmux('capture-pane', '-p', '-e').trimEnd(),
    resize: (width) => tmux('resize-window', '-x', String(width)),
    press: (key) => tmux('send-keys', key),
    showsCursor: () => variable('cursor_flag') === '1',
    /** Undefined while the command runs. */
    exitCode: () => /^exit (\d+)$/.exec(variable('pane_title'))?.slice(1).map(Number)[0],
    close: () => tmux('kill-server'),
  };
}

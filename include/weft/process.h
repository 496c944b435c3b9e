/**
 * @file
 * Child processes.
 *
 * Weft waits only for the children that it started, and has no handler for SIGCHLD. Other code must
 * not reap them, as `wait` and `waitpid(-1, ...)` would. If it does, or if SIGCHLD is ignored, the
 * exit is still noticed but its status is lost.
 *
 * Like a stream, a process belongs to a thread and may outlive the loops that use it.
 *
 * After `fork`, the new process can spawn children of its own. Those that it inherited stay the
 * parent's: to free or detach one only drops the copy, and to wait for or signal one stops the
 * program.
 */
#ifndef WEFT_PROCESS_H
#define WEFT_PROCESS_H

#include <stdbool.h>
#include <weft/stream.h>

typedef struct weft_process weft_process;

/** What one of the child's descriptors is: one of these, or `WEFT_STDIO_FD(fd)`. */
enum {
    /** The parent's descriptor of the same number, unless that is closed on exec. */
    WEFT_STDIO_INHERIT = -1,
    /** `/dev/null`. */
    WEFT_STDIO_NULL = -2,
    /** A new pipe, whose other end `weft_process_pipe` gives. The child's end blocks. From
     *  descriptor 3 on it is a Unix socket, which goes both ways. */
    WEFT_STDIO_PIPE = -3,
    /** Whatever the child's standard output is, as with `2>&1`. From descriptor 2 on. */
    WEFT_STDIO_STDOUT = -4
};

/**
 * A duplicate of the parent's `fd`, with which it shares its position and blocking mode.
 *
 * Few programs expect a standard stream that does not block. So on Linux, such a pipe is opened
 * anew through `/proc`, and blocks for the child alone: `WEFT_STDIO_FD(weft_stream_fd(end))` passes
 * an end of `weft_pipe`. What the stream has buffered is not passed.
 */
#define WEFT_STDIO_FD(fd) (WEFT__STDIO_FD_BASE + (fd))
#define WEFT__STDIO_FD_BASE 0x10000

/** Zero means the default for each member. */
typedef struct weft_process_options {
    /** The file to run. Default: `argv[0]`. */
    const char *program;
    /** The whole environment, as `NAME=value` strings and then NULL. Default: the parent's. */
    const char *const *environment;
    /** The working folder. Default: the parent's. */
    const char *folder;
    /** Standard input, output and error, each a `WEFT_STDIO_` value. Default: inherited; for
     *  `weft_process_run`, pipes. */
    int in;
    int out;
    int err;
    /** Makes the child the leader of a new process group, which `weft_process_kill_group` and
     *  `weft_process_free` then reach as a whole, and a terminal's Ctrl-C does not. */
    bool new_group;
    /** The same, in a new session, with no controlling terminal. */
    bool new_session;
    /** Up to 1,024 `WEFT_STDIO_` values, for the child's descriptors from 3 on. */
    const int *extra;
    size_t extra_count;
    /** From SIGTERM to SIGKILL, in `weft_process_free`. Default: 2 s; negative for none. */
    int64_t grace;
    /** Only for `weft_process_run`: what the child reads. Default: nothing. */
    const void *input;
    size_t input_size;
    /** For `weft_process_run`: the most bytes that it takes from each pipe. Default: 16 MiB. */
    size_t output_limit;
    /** For `weft_process_run`: where a run that is cancelled or fails stores its output so far. */
    struct weft_process_result **partial;
} weft_process_options;

/** How a child ended. Only success has a `code` of 0. */
typedef struct weft_exit_status {
    /** Its exit code, from 0 to 255; -1 if it did not exit by itself. */
    int code;
    /** The signal that killed it, or 0. */
    int signal;
} weft_exit_status;

/**
 * Starts a child with the arguments `argv`, which end with NULL. No shell reads them. A program
 * without a slash is looked for in the parent's `PATH`; with a `folder`, avoid other relative
 * paths, on which systems differ. The thread is held up until the system has loaded the program.
 * The caller frees `*out` with `weft_process_free`. `options` may be NULL.
 *
 * The child has the signal mask of the calling thread or, if Weft started that, of the program's
 * thread from which it descends. It ignores the signals that the parent ignores at that moment,
 * which those in an open `weft_signals` are not. It inherits every descriptor that is not closed on
 * exec; Weft's own all are.
 *
 * @return 0; otherwise no child runs and `*out` is NULL: -ENOENT if the program or the folder does
 *         not exist; -EACCES, -ENOEXEC, -E2BIG and the other errors of `execve` and `chdir`;
 *         -EAGAIN at the limit on processes; -EMFILE, -ENFILE or -ENOMEM; -EBADF if a given
 *         descriptor is not open; -EINVAL for an empty `argv` or a wrong option; -ENOTSUP in a
 *         coroutine, or for a new session where `posix_spawn` has none (FreeBSD); -ECANCELED.
 */
WEFT__API weft_async int weft_process_spawn(weft_process **out, const char *const *argv,
                                            const weft_process_options *options);

/** @return the child's process ID. Once its exit has been seen, another process may have that. */
WEFT__API pid_t weft_process_pid(const weft_process *process);

/**
 * Gives the parent's end of the pipe that is the child's descriptor `fd`, such as `STDOUT_FILENO`.
 * The stream belongs to `process`, so do not close it: `weft_shutdown` ends the child's input.
 *
 * @return the stream; NULL if that descriptor is no `WEFT_STDIO_PIPE`, or its pipe was taken.
 */
WEFT__API weft_stream *weft_process_pipe(const weft_process *process, int fd);

/** The same, but the stream becomes the caller's to close, before or after `process` is freed. */
WEFT__API weft_stream *weft_process_take_pipe(weft_process *process, int fd);

/**
 * Waits until the child has ended, and stores how in `*status`, unless that is NULL. Any number of
 * tasks may wait, any number of times. The pipes play no part: they may still hold output, and a
 * child whose output is not read may never end.
 *
 * @return 0, however the child ended. Otherwise `*status` is {-1, 0}: -ECANCELED, with the child
 *         left as it is; -ECHILD if it has ended but its status is lost; -EBADF if the process was
 *         freed or detached during the call; -ENOTSUP in a coroutine.
 */
WEFT__API weft_async int weft_process_wait(weft_process *process, weft_exit_status *status);

/**
 * Sends the signal `number` to the child. 0 sends none, and only asks. It needs no task.
 *
 * @return 0; -ESRCH, with nothing sent, if the child has ended; -EINVAL; -EPERM.
 */
WEFT__API int weft_process_kill(weft_process *process, int number);

/**
 * The same for every process in the child's group, also after the child itself has ended. To keep
 * the group's number from being given away, such a child stays a zombie until it is freed.
 *
 * @return 0; -ESRCH if the child's status is lost, and on some systems if the group has ended;
 *         -EINVAL, also if the child was given no group or session of its own; -EPERM.
 */
WEFT__API int weft_process_kill_group(weft_process *process, int number);

/**
 * Stops the child if it still runs, reaps it, closes its pipes and frees `process`. It is made for
 * `defer await`, and does all this in a cancelled task too. NULL does nothing.
 *
 * A child that still runs gets SIGTERM and SIGCONT, and SIGKILL once its grace has passed or the
 * caller is cancelled. In a `defer`, a cancel comes only after the loop's `cleanup_grace`. The wait
 * for it to die has no limit, but a child that the parent may not signal is left running. A child's
 * own group gets the same signals, and SIGKILL as soon as the child has ended, even if that was
 * long before.
 *
 * Every `weft_process_wait` that has started and not yet returned gives -EBADF. No call on the
 * process may start after this one has. The pipes are closed last, as by `weft_close`.
 */
WEFT__API weft_async void weft_process_free(weft_process *process);

/**
 * Like `weft_process_free`, but leaves a running child and its group alone, so that they can
 * outlive the parent. If the child ends first, a small thread of Weft's reaps it, with or without a
 * loop, and its status is dropped. It needs no task. NULL does nothing.
 */
WEFT__API void weft_process_detach(weft_process *process);

/** What `weft_process_run` collected. Later versions may add members at the end. */
typedef struct weft_process_result {
    weft_exit_status status;
    /** The bytes of standard output and error, each followed by a NUL that its size leaves out.
     *  Empty for one that was no pipe. */
    char *out;
    size_t out_size;
    char *err;
    size_t err_size;
} weft_process_result;

/**
 * Runs a child to its end: spawns it, writes the `input` of `options` while reading its output and
 * its errors to their ends, and waits for it. A child need not read all its input. Its descendants
 * may keep a pipe open after it has ended, so bound the call with `weft_timeout`. The caller frees
 * `*out` with `weft_process_result_free`. The arguments must last until the call returns.
 *
 * If the run is cancelled or fails once the child has started, `*partial` of `options` gets a
 * result for the caller to free: all that the child wrote until it was stopped, up to the limit,
 * and how it ended. Otherwise, or for lack of memory, that is set to NULL. `partial` may be the
 * same as `out`.
 *
 * @return 0, however the child ended. Otherwise the child has been stopped as by
 *         `weft_process_free` and `*out` is NULL: -EMSGSIZE if a pipe held more than the limit;
 *         -EINVAL for input without a pipe to carry it, or a pipe among `extra`; -ECANCELED; or an
 *         error of `weft_process_spawn`, `weft_process_wait` or a stream.
 */
WEFT__API weft_async int weft_process_run(weft_process_result **out, const char *const *argv,
                                          const weft_process_options *options);

/** NULL does nothing. */
WEFT__API void weft_process_result_free(weft_process_result *result);

#endif

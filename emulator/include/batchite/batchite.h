/* batchite's C interface, for C99 and for any language that can call C.
 *
 * It is stable within one soname: functions may be added, and members may be added at the end of
 * the structures that the library allocates. Text is UTF-8. Any thread may call an emulator, and
 * many emulators can live in one process. */

#ifndef BATCHITE_BATCHITE_H
#define BATCHITE_BATCHITE_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A running Azure Batch account. */
typedef struct batchite_emulator batchite_emulator;

/** A header or a variable. A list of them ends with one whose name is NULL. */
typedef struct batchite_pair {
  const char* name;
  const char* value;
} batchite_pair;

enum {
  BATCHITE_INVALID_ARGUMENT = 1, /**< A bad option, or a NULL that is not allowed. */
  BATCHITE_FAILURE = 2           /**< Anything else, such as a port in use. */
};

/** A function that can fail returns one of these for `batchite_error_free`, or NULL if it worked.
 * After a failure its result is NULL or zero. */
typedef struct batchite_error {
  int code;
  const char* message;
} batchite_error;

typedef struct batchite_response {
  int status; /**< HTTP's, or 0 if a fault dropped the connection. */
  const batchite_pair* headers;
  const char* body; /**< A zero byte follows it. */
  size_t body_size;
} batchite_response;

/** Since the start of 1970, in UTC. */
typedef struct batchite_time {
  int64_t seconds;
  int32_t nanoseconds;
} batchite_time;

/** Something that was assumed, simulated or only echoed, or is due to be retired. */
typedef struct batchite_notice {
  const struct batchite_notice* next; /**< NULL in the last. */
  const char* code;
  const char* record;
  const char* message;
  const char* cure;
} batchite_notice;

/** Such as "0.1.0". */
const char* batchite_version(void);

/** Starts an emulator. `options` is the config file's JSON, or NULL for the defaults. */
batchite_error* batchite_create(const char* options, batchite_emulator** result);

/** Leaves no process, thread or file. No other call on the emulator may be under way. */
void batchite_destroy(batchite_emulator* emulator);

/* What these five give lasts as long as the emulator. */

/** Such as "http://127.0.0.1:40123". */
const char* batchite_endpoint(const batchite_emulator* emulator);
const char* batchite_account(const batchite_emulator* emulator);
const char* batchite_key(const batchite_emulator* emulator);
const char* batchite_dashboard_url(const batchite_emulator* emulator);
/** The variables that point a client at the emulator, sign it in and make it trust the certificate.
 */
batchite_error* batchite_environment(batchite_emulator* emulator, const batchite_pair** result);

/** Answers a Batch request or a control call without a socket. `target` is the path and query, as
 * on the wire. `headers` and `body` may be NULL. A request with no Authorization header is given
 * the account's credential. A refusal is a response, not an error. */
batchite_error* batchite_send(batchite_emulator* emulator, const char* method, const char* target,
                              const batchite_pair* headers, const char* body, size_t body_size,
                              batchite_response** result);

/* The controls. batchite/emulator.hpp describes each, as a method of the same name. */

batchite_error* batchite_now(batchite_emulator* emulator, batchite_time* result);
batchite_error* batchite_advance(batchite_emulator* emulator, int64_t microseconds);
batchite_error* batchite_set_rules(batchite_emulator* emulator, const char* rules);
batchite_error* batchite_add_fault(batchite_emulator* emulator, const char* fault, int* result);
batchite_error* batchite_remove_fault(batchite_emulator* emulator, int id);
batchite_error* batchite_clear_faults(batchite_emulator* emulator);
batchite_error* batchite_wait_until_at_rest(batchite_emulator* emulator, int64_t milliseconds);
batchite_error* batchite_reset(batchite_emulator* emulator);
/** Gives the first, or NULL if there is none. */
batchite_error* batchite_notices(batchite_emulator* emulator, batchite_notice** result);
batchite_error* batchite_check_strict(batchite_emulator* emulator);

/* Like `batchite_destroy`, these do nothing with NULL. */

void batchite_response_free(batchite_response* response);
void batchite_notices_free(batchite_notice* first);
void batchite_error_free(batchite_error* error);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif

/* Looks up what warptune found, and launches it. C99; needs no CUDA header.
 *
 * Any thread may call any function, except that a handle must not be in use while it is freed. Nothing here
 * throws, aborts, or creates or changes a file.
 *
 * Structs that start with `struct_size` grow at their end in later releases, where zero means "as before".
 * Start each from its _INIT macro. Enumerations may gain values. */
#ifndef WARPTUNE_WARPTUNE_H
#define WARPTUNE_WARPTUNE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum warptune_status {
    WARPTUNE_OK = 0,
    WARPTUNE_ERROR_ARGUMENT = 1,   /* the call itself is wrong */
    WARPTUNE_ERROR_DATABASE = 2,   /* missing, damaged, locked, foreign or of a newer format */
    WARPTUNE_ERROR_NOT_FOUND = 3,  /* nothing stored answers the query */
    WARPTUNE_ERROR_NO_DEVICE = 4,  /* no driver, or no such GPU */
    WARPTUNE_ERROR_CUDA = 5,       /* a driver call failed */
    WARPTUNE_ERROR_UNSUITABLE = 6, /* a re-laid winner cannot serve these arguments; nothing was launched */
    WARPTUNE_ERROR_MEMORY = 7,
    WARPTUNE_ERROR_INTERNAL = 8
} warptune_status;

/* Why this thread's latest failed call failed. Valid until its next one fails. */
const char* warptune_error_message(void);

/* "0.1.0" */
const char* warptune_version(void);

/* ---- The database ---- */

typedef struct warptune_database warptune_database;

/* A null path means $WARPTUNE_DB, else ./warptune.db. You get a handle to close even if this fails; lookups
 * on it then fail in the same way, and give their fallbacks. */
warptune_status warptune_open(const char* path, warptune_database** database);

/* Answers are remembered. After this, lookups read the file again; earlier answers stay valid. */
warptune_status warptune_refresh(warptune_database* database);

/* Null is allowed. Kernels that were loaded from it live on. */
void warptune_close(warptune_database* database);

/* ---- Lookups ---- */

typedef struct warptune_geometry {
    uint32_t grid[3];
    uint32_t block[3];
    size_t shared_bytes; /* dynamic */
} warptune_geometry;

typedef struct warptune_size {
    const char* name;
    int64_t value;
} warptune_size;

/* What the caller will launch, which decides the winners that it may be given. */
typedef enum warptune_use {
    WARPTUNE_USE_STORED_KERNEL = 0, /* the stored kernel, on buffers as the original takes them */
    WARPTUNE_USE_OWN_KERNEL = 1,    /* its own kernel, unchanged: only the geometry may differ */
    WARPTUNE_USE_OWN_SOURCE = 2,    /* its own source, built with the answer's params */
    WARPTUNE_USE_RELAID = 3         /* the stored kernel, on data that it will store as that needs */
} warptune_use;

typedef enum warptune_cache {
    WARPTUNE_CACHE_LATEST = 0,
    WARPTUNE_CACHE_COLD = 1,
    WARPTUNE_CACHE_WARM = 2
} warptune_cache;

typedef struct warptune_query {
    size_t struct_size;
    const char* name;           /* as `warptune query` takes it */
    const warptune_size* sizes; /* those left out are taken as last tuned */
    size_t size_count;
    const warptune_geometry* fallback; /* the answer's geometry if the lookup fails; may be null */
    /* Null for the GPU of the thread's current context, else GPU 0. Or a GPU's number, "1"; or, with no GPU
     * needed, an architecture, "sm_87", or part of a stored device's name. */
    const char* device;
    const char* input; /* the named input that was tuned on; null for the latest */
    int32_t use;       /* a warptune_use */
    int32_t cache;     /* a warptune_cache */
    /* If you compile with NVRTC, its version (12090 for 12.9): results from another are marked stale. */
    int64_t nvrtc_version;
} warptune_query;

#define WARPTUNE_QUERY_INIT \
    { sizeof(warptune_query), NULL, NULL, 0, NULL, NULL, NULL, 0, 0, 0 }

typedef enum warptune_match {
    WARPTUNE_MATCH_NONE = 0,         /* the lookup failed, and the geometry is the fallback */
    WARPTUNE_MATCH_EXACT = 1,        /* tuned on this kind of device at these sizes */
    WARPTUNE_MATCH_NEAREST = 2,      /* on this kind of device, at other sizes */
    WARPTUNE_MATCH_OTHER_DEVICE = 3, /* on another, of the same architecture if there is one */
    WARPTUNE_MATCH_DEFAULT = 4       /* no winner is valid here, so this is the original's launch */
} warptune_match;

/* "none", "exact", "nearest", "other_device" or "default" */
const char* warptune_match_name(int32_t match);

/* The kernel that an answer's geometry is valid for. */
typedef enum warptune_needs {
    WARPTUNE_NEEDS_LAUNCH = 0,          /* the caller's own */
    WARPTUNE_NEEDS_PARAMS = 1,          /* the caller's source, built with the answer's params */
    WARPTUNE_NEEDS_GENERATED_KERNEL = 2 /* only the stored one */
} warptune_needs;

typedef struct warptune_params warptune_params;

/* Its pointers are valid until the database is closed and the kernels loaded from it are unloaded. */
typedef struct warptune_answer {
    size_t struct_size;
    int32_t match;              /* a warptune_match */
    int32_t needs;              /* a warptune_needs */
    warptune_geometry geometry; /* at the sizes asked about */
    warptune_geometry original; /* the original's launch at those sizes */
    const warptune_params* params;
    const char* stale; /* null, or why the result may no longer hold */
    const char* notes; /* what was assumed, a line each; never null */
    /* Measured where and at the sizes that it was tuned. 0 with no winner. */
    double time_us;
    double original_time_us;
    int32_t cache;         /* a warptune_cache: how those were measured */
    int32_t reorders_sums; /* 1 if it adds floats in another order than the original */
} warptune_answer;

#define WARPTUNE_ANSWER_INIT                                                                                 \
    {                                                                                                        \
        sizeof(warptune_answer), 0, 0, {{0, 0, 0}, {0, 0, 0}, 0}, {{0, 0, 0}, {0, 0, 0}, 0}, NULL, NULL, "", \
            0, 0, 0, 0                                                                                       \
    }

/* Makes no CUDA context. */
warptune_status warptune_lookup(warptune_database* database, const warptune_query* query,
                                warptune_answer* answer);

/* `params` may be null. Booleans are 0 and 1 as numbers, and "True" and "False" as text. */
int64_t warptune_param_int(const warptune_params* params, const char* name, int64_t otherwise);
double warptune_param_real(const warptune_params* params, const char* name, double otherwise);
const char* warptune_param_text(const warptune_params* params, const char* name, const char* otherwise);
/* Null past the last. */
const char* warptune_param_name(const warptune_params* params, size_t index);

/* ---- Launching the stored winner ---- */

typedef struct warptune_kernel warptune_kernel;

/* Looks the winner up, and loads its code in the thread's current context. With none, or where the query
 * gives another GPU's number, it takes the device's primary context, as the runtime API does.
 * `*kernel` is null on failure. `answer` may be null. */
warptune_status warptune_load(warptune_database* database, const warptune_query* query,
                              warptune_kernel** kernel, warptune_answer* answer);

/* Waits for the context's work. Call it before the context is destroyed or reset. Null is allowed. */
void warptune_unload(warptune_kernel* kernel);

/* A launch of the original kernel, as the application would make it. */
typedef struct warptune_call {
    size_t struct_size;
    warptune_geometry geometry;
    void* stream;                 /* a cudaStream_t or CUstream */
    const void* const* arguments; /* the address of each, as for cudaLaunchKernel */
    const size_t* argument_bytes; /* the size of each, to be checked; may be null */
    size_t argument_count;
    /* For buffers whose extent follows from neither the arguments nor the query: by the buffer's name, its
     * elements, or if it is pitched, its rows in all slices. */
    const warptune_size* lengths;
    size_t length_count;
} warptune_call;

#define WARPTUNE_CALL_INIT \
    { sizeof(warptune_call), {{1, 1, 1}, {1, 1, 1}, 0}, NULL, NULL, NULL, 0, NULL, 0 }

/* Queues the winner in that launch's place, or the original if the call is not one that the winner is right
 * for. Any sizes will do, not only the query's. */
warptune_status warptune_launch(warptune_kernel* kernel, const warptune_call* call);

/* What this thread's latest launch ran: "tuned", "general", "original", or "none" if it failed. */
const char* warptune_last_route(void);
/* Why that was not the tuned kernel, or "". Both are valid until the thread's next launch. */
const char* warptune_last_route_reason(void);

/* A loaded kernel has its own copy of each variable under [symbols], which must be set before a launch.
 * Both queue a copy of the whole variable, from or to host memory. */
warptune_status warptune_set_symbol(warptune_kernel* kernel, const char* name, const void* value,
                                    size_t size_bytes, void* stream);
warptune_status warptune_get_symbol(warptune_kernel* kernel, const char* name, void* value, size_t size_bytes,
                                    void* stream);

/* ---- Re-laid winners ---- */

/* The buffers that the kernel takes re-laid; null past the last. Pass all others as the original takes them.
 */
const char* warptune_relaid_buffer(const warptune_kernel* kernel, size_t index);

/* Of the call, these use the stream and the numbers, and ignore the pointers. `from` and `to` are device
 * memory, and do not overlap. */
warptune_status warptune_relaid_bytes(warptune_kernel* kernel, const warptune_call* call, const char* buffer,
                                      size_t* size_bytes);
warptune_status warptune_to_relaid(warptune_kernel* kernel, const warptune_call* call, const char* buffer,
                                   const void* from, void* to);
warptune_status warptune_to_plain(warptune_kernel* kernel, const warptune_call* call, const char* buffer,
                                  const void* from, void* to);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif

/* What the files of the binding, module profkit.core, share.
 *
 * Any Lua call may raise, so C memory always has a userdata as its owner before it is acquired.
 * Every id from Lua is checked. Tables are read raw, so a method runs Lua code only where it says
 * so. lua/meta/core.lua describes the module; it is private to profkit. */
#ifndef PK_BIND_H
#define PK_BIND_H

#include <lauxlib.h>
#include <lua.h>

#include "core/graph.h"
#include "core/whole.h"
#include "scan/scan.h"

/* A zeroed store is closed, as is one that has been collected. */
typedef enum { PK_CLOSED, PK_BUILDING, PK_FINISHED } pk_store_state;

/* A profile as Lua holds it: first a builder, then read-only. */
typedef struct {
  pk_profile profile;
  pk_store_state state;
  pk_status failure; /* the first; a builder that has failed never finishes */
} pk_store;

/* A type is known by the address of its name. */
extern const char PK_STORE[];

/* Defines a userdata type, or adds methods to it. Its metatable is hidden from scripts. */
void pk_define_type(lua_State *L, const char *type, const luaL_Reg *methods, lua_CFunction release);

/* Pushes a zeroed userdata that keeps the values at stack indexes 1 to `pinned` alive. */
void *pk_new_object(lua_State *L, const char *type, size_t size, int pinned);

/* As luaL_checkudata, without looking the name up. */
void *pk_check_object(lua_State *L, int index, const char *type);

/* Pops a function and calls it, ignoring errors. A state that is closing finalizes nothing new, so
 * the objects that the call makes are released when it returns. */
void pk_call_while_closing(lua_State *L);

/* Pushes an empty pool, which is freed when the calling function returns or raises. */
pk_pool *pk_new_pool(lua_State *L);

/* Tells the collector that the object on top holds `bytes` of C memory. */
void pk_add_gc_pressure(lua_State *L, size_t bytes);

/* Undoes that for the object at index 1, which has been freed. */
void pk_remove_gc_pressure(lua_State *L);

/* As luaL_error, but with no position: the line that called is profkit's, and not at fault. */
_Noreturn int pk_raise(lua_State *L, const char *format, ...);

/* Makes a thread raise the interpreter's error for Ctrl-C. Safe in a signal handler. */
void pk_interrupt(lua_State *L);

/* Raises unless the status is PK_OK. */
void pk_check_status(lua_State *L, pk_status status);

/* As luaL_checkstack for a modest count, which can fail only for want of memory, and says that. */
void pk_check_room(lua_State *L, int count);

pk_store *pk_check_builder(lua_State *L, int index);
const pk_profile *pk_check_profile(lua_State *L, int index);

/* Records a builder's failure, and raises it unless it is an overflow: `finish` reports that. */
void pk_note_status(lua_State *L, pk_store *store, pk_status status);

/* An integer from 1 to count; the optional form gives 0 for nil and for 0. */
pk_id pk_check_id(lua_State *L, int index, size_t count, const char *what);
pk_id pk_optional_id(lua_State *L, int index, size_t count, const char *what);

/* The handle of a function, or of a function at a line. */
pk_id pk_check_frame(lua_State *L, int index, const pk_profile *profile);

/* Nanoseconds; and a number of them from the start of a log, as a time in or just after it. */
int64_t pk_check_time(lua_State *L, int index, const char *what);
int64_t pk_check_offset(lua_State *L, int index, const pk_time_log *log);

/* A graph of this profile that has arcs. */
const pk_graph *pk_check_graph_of(lua_State *L, int index, const pk_profile *profile);

/* What the method `whole_costs` of this profile gave. */
const pk_whole_costs *pk_check_whole_costs(lua_State *L, int index, const pk_profile *profile);

/* The first member of an object that writes a store in a format, a piece at a time. */
typedef struct {
  pk_pool pool;
  pk_whole_costs costs[PK_MAX_METRICS];
  bool waits[PK_MAX_METRICS];
  size_t count;
  bool is_started;
} pk_export;

/* Pushes such an object, for the store at index 1 and the list of its whole costs at index 2. */
void *pk_new_export(lua_State *L, const char *type, size_t size);

/* A copy, which the export owns, of a string in the table at `index`; empty for nil. */
pk_text pk_export_text(lua_State *L, pk_export *e, int index, lua_Integer key);

/* The export at index 1, which has been started and not closed. */
void *pk_check_export(lua_State *L, const char *type);

/* Returns the bytes of a buffer to Lua, or nothing if there are none, and empties it. */
int pk_push_piece(lua_State *L, pk_buffer *piece);

/* A string, which unlike luaL_checklstring's cannot be a number. */
pk_text pk_check_text(lua_State *L, int index, const char *what);

/* A C string that means the same as the Lua one, or else is empty. */
const char *pk_check_path(lua_State *L, int index);
FILE *pk_check_file(lua_State *L, int index);

/* Pushes a Lua file that is closed, until it is given a descriptor. That is closed even on failure,
 * and may be the -1 of a call that has set errno. No program that we start inherits the file. */
luaL_Stream *pk_new_file(lua_State *L);
bool pk_open_descriptor(luaL_Stream *stream, int descriptor, const char *mode);

/* Interns a string in a builder; nil gives 0. */
pk_id pk_check_string_id(lua_State *L, pk_store *store, int index, const char *what);

/* A number of bytes, which may be infinite. */
size_t pk_check_limit(lua_State *L, int index);

pk_number pk_check_number(lua_State *L, int index, const char *what);
void pk_push_number(lua_State *L, pk_number number);

/* Pushes nil for 0. */
void pk_push_optional(lua_State *L, uint32_t value);

/* Sets a field of the table on top. */
void pk_set_integer(lua_State *L, const char *field, uint64_t value);

/* Pushes a string of the profile, or nil for none. */
void pk_push_string(lua_State *L, const pk_profile *profile, pk_id string);

/* The input at `index`, ready to be read. */
pk_input *pk_check_input(lua_State *L, int index);

/* Raises a failure to read, with the system's reason if there is one. */
void pk_check_read(lua_State *L, const pk_input *input, pk_status status);

/* A scanner is made from (input, builder, ...), and pins both: pk_new_object(L, type, size, 2).
 * Its methods take it as their first argument, and find the two through these. */
pk_input *pk_scanner_input(lua_State *L);
pk_store *pk_scanner_builder(lua_State *L);

/* Ends a scanner's `run`: raises a failure, or returns the reason for stopping and its text. */
int pk_push_stop(lua_State *L, pk_status status, pk_stop stop);

/* Each adds its part to the module on top of the stack. */
void pk_open_objects(lua_State *L);
void pk_open_column(lua_State *L);
void pk_open_line_source(lua_State *L);
void pk_open_number_lines(lua_State *L);
void pk_open_indented(lua_State *L);
void pk_open_protobuf(lua_State *L);
void pk_open_builder(lua_State *L);
void pk_open_profile(lua_State *L);
void pk_open_samples(lua_State *L);
void pk_open_lines(lua_State *L);
void pk_open_time(lua_State *L);
void pk_open_bytes(lua_State *L);
void pk_open_joiner(lua_State *L);
void pk_open_whole_costs(lua_State *L);
void pk_open_graph(lua_State *L);
void pk_open_rewrite(lua_State *L);
void pk_open_input(lua_State *L);
void pk_open_joined(lua_State *L);
void pk_open_perf_script(lua_State *L);
void pk_open_perf_data(lua_State *L);
void pk_open_symbol_list(lua_State *L);
void pk_open_elf(lua_State *L);
void pk_open_callgrind(lua_State *L);
void pk_open_callgrind_export(lua_State *L);
void pk_open_pprof(lua_State *L);
void pk_open_pprof_export(lua_State *L);
void pk_open_jfr(lua_State *L);
void pk_open_json(lua_State *L);
void pk_open_json_value(lua_State *L);
void pk_open_spans(lua_State *L);
void pk_open_marshal(lua_State *L);
void pk_open_memo(lua_State *L);
void pk_open_strings(lua_State *L);
void pk_open_gzip(lua_State *L);
void pk_open_system(lua_State *L);
void pk_open_files(lua_State *L);
void pk_open_saved(lua_State *L);
void pk_open_process(lua_State *L);
void pk_open_directories(lua_State *L);
void pk_open_session(lua_State *L);
void pk_open_heap(lua_State *L);

#endif

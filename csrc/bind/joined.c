/* The scanner of joined stacks. */
#include "scan/joined.h"
#include "bind/bind.h"

static const char JOINED[] = "profkit.core.Joined";

/* (input, builder, separator, comment, function for empty stacks, verbatim) */
static int new_joined(lua_State *L) {
  lua_settop(L, 6);
  pk_joined *scanner = pk_new_object(L, JOINED, sizeof *scanner, 2);
  const pk_profile *profile = &pk_check_builder(L, 2)->profile;
  pk_text separator = pk_check_text(L, 3, "the separator"),
          comment = pk_check_text(L, 4, "the comment mark");
  if (separator.size != 1 || comment.size > 1) {
    return pk_raise(L, "the separator and the comment mark must be one byte each");
  }
  luaL_argcheck(L, profile->metric_count > 0, 2, "has no metric");
  scanner->verbatim = lua_toboolean(L, 6);
  scanner->separator = separator.bytes[0];
  scanner->comment = comment.bytes[0];
  scanner->no_stack = pk_check_id(L, 5, profile->functions.count, "a function");
  return 1;
}

static pk_joined *check_joined(lua_State *L) {
  pk_joined *scanner = pk_check_object(L, 1, JOINED);
  luaL_argcheck(L, scanner->no_stack != 0, 1, "is closed");
  return scanner;
}

static int joined_run(lua_State *L) {
  pk_joined *scanner = check_joined(L);
  pk_stop stop = {0};
  pk_status status =
      pk_joined_run(scanner, pk_scanner_input(L), &pk_scanner_builder(L)->profile, &stop);
  return pk_push_stop(L, status, stop);
}

/* (frame, function or nil) */
static int joined_answer(lua_State *L) {
  pk_joined *scanner = check_joined(L);
  pk_id function =
      lua_isnoneornil(L, 3) ? 0 : pk_check_frame(L, 3, &pk_scanner_builder(L)->profile);
  pk_check_status(L, pk_joined_answer(scanner, pk_check_text(L, 2, "the frame"), function));
  return 0;
}

static int joined_release(lua_State *L) {
  pk_joined_free(pk_check_object(L, 1, JOINED));
  return 0;
}

void pk_open_joined(lua_State *L) {
  static const luaL_Reg methods[] = {{"run", joined_run}, {"answer", joined_answer}, {NULL, NULL}};
  pk_define_type(L, JOINED, methods, joined_release);
  lua_pushcfunction(L, new_joined);
  lua_setfield(L, -2, "joined");
}

# make         builds into build/, with the wrappers build/profkit and build/lua
# make demo    reports on a bundled profile
# make test    runs the specs; SPEC=spec/NAME_spec.lua runs one file, with its #slow specs
# make lint, make format, make bench
# make test-browser, test-sanitized, test-threads, test-install, test-exports, test-native, test-profilers
# make test-newest-lua, test-lua55, test-portable: on other Luas, and without Linux's calls or SSE2
# make test-cross compiles for FreeBSD, musl and macOS; make rock packs a source rock into build/
# Plain `make` names the system packages that it lacks; the others install them: see .ci/need.

BUILD ?= build
LUA ?= lua5.4
LUA_INCDIR ?= /usr/include/lua5.4
LUA_LIBS ?= -llua5.4
CFLAGS ?= -O2
NEED ?= sh .ci/need

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow
# Asked for POSIX by name, FreeBSD and macOS hide all else, such as SIGWINCH.
DIALECT = -std=c11 -D_GNU_SOURCE -Icsrc -isystem $(LUA_INCDIR)
LIBS = -lz -lzstd -lm -pthread
# LIBDIRS are searched for libraries, when linking and when loading. The system's own go last, or
# they would hide a library that was asked for in another.
ORDERED_LIBDIRS = $(filter-out /usr/lib% /lib%,$(LIBDIRS)) $(filter /usr/lib% /lib%,$(LIBDIRS))
override LDFLAGS += $(foreach path,$(ORDERED_LIBDIRS),-L$(path) -Wl,-rpath,$(path))
ifeq ($(shell uname),Darwin)
LIBFLAG ?= -bundle -undefined dynamic_lookup
LIBS += -liconv
endif
LIBFLAG ?= -shared
SANITIZE = -g -O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

# optional SWITCH, HEADER, LIBRARIES, JOB: a library that SWITCH=no builds without. Plain `make`
# uses it if it is there, and the targets that install packages install it, as JOB of .ci/need.
INSTALLS = $(filter-out all module install clean,$(MAKECMDGOALS))
links = $(shell echo 'int main(void) { return 0; }' | \
  $(CC) $(CFLAGS) -include $(1) -x c - -o /dev/null $(LDFLAGS) $(2) >/dev/null 2>&1 && echo yes)
define optional
$(1) := $(or $($(1)),$(if $(INSTALLS),yes,$(call links,$(2),$(3))),no)
$(1)_LIBS = $(3)
OPTIONAL_JOBS += $$(if $$(filter yes,$$($(1))),$(4))
endef

# optional_module NAME, SWITCH, HEADER, LIBRARIES, JOB: csrc/NAME/ binds such a library as the
# module profkit.NAME, so that only the commands that use it pay for loading it.
define optional_module
$(call optional,$(2),$(3),$(4),$(5))
MODULE_SOURCES += $(wildcard csrc/$(1)/*.c)
C_SOURCES := $$(filter-out csrc/$(1)/%,$$(C_SOURCES))
MODULES += $$(if $$(filter yes,$$($(2))),$(BUILD)/lib/profkit/$(1).so)
$(BUILD)/lib/profkit/$(1).so: LIBS = $$($(2)_LIBS)
$(BUILD)/lib/profkit/$(1).so: $(patsubst %.c,$(BUILD)/%.o,$(wildcard csrc/$(1)/*.c))
endef

.DEFAULT_GOAL = all
C_SOURCES := $(wildcard csrc/*/*.c csrc/*/*/*.c)
C_FILES := $(C_SOURCES) $(wildcard csrc/*/*.h csrc/*/*/*.h spec/*/*.c spec/*/*.h examples/*.c)
MODULES := $(BUILD)/lib/profkit/core.so

$(eval $(call optional_module,terminal,NCURSES,curses.h,-lncursesw,ncurses))
$(eval $(call optional_module,editor,LIBEDIT,histedit.h,-ledit,libedit))

$(eval $(call optional,LIBDW,elfutils/libdw.h,-ldw -lelf,libdw))
ifeq ($(LIBDW),yes)
DIALECT += -DPK_HAS_LIBDW
LIBS += $(LIBDW_LIBS)
else
C_SOURCES := $(filter-out csrc/symbols/elf/% csrc/bind/elf.c,$(C_SOURCES))
endif

OBJECTS = $(C_SOURCES:%.c=$(BUILD)/%.o)
PAGES = README.md CHANGELOG.md LICENSE
LUA_FILES = lua lua/bin/profkit spec examples
WEB_FILES = lua/profkit/reports spec/browser spec/bench
TOOLS ?= $(CURDIR)/build/tools
WITH_TOOLS = NODE_PATH="$(TOOLS)/node_modules"
PRETTIER = "$(TOOLS)/node_modules/.bin/prettier" --log-level warn $(WEB_FILES:%='%/**/*.{js,css}')

.PHONY: all module demo test test-sanitized test-install test-exports test-browser
.PHONY: test-faults fuzz lint lint-c lint-lua lint-js format bench install clean need
.PHONY: test-newest-lua test-lua55 test-portable test-native test-profilers test-threads
.PHONY: test-openresty test-cross objects rock

all: module $(BUILD)/lua $(BUILD)/profkit

module: $(MODULES)

objects: $(patsubst %.c,$(BUILD)/%.o,$(C_SOURCES) $(MODULE_SOURCES))

need:
	@$(NEED) $(if $(INSTALLS),,--check) build $(OPTIONAL_JOBS)

# So that a build notices libdw coming or going.
$(BUILD)/csrc/bind/module.o: $(BUILD)/libdw.$(LIBDW)
$(BUILD)/libdw.$(LIBDW):
	@mkdir -p $(@D) && rm -f $(BUILD)/libdw.* && touch $@

$(BUILD)/%.o: %.c | need
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(DIALECT) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CFLAGS) -c $< -o $@

-include $(wildcard $(patsubst %.c,$(BUILD)/%.d,$(filter %.c,$(C_FILES))))

$(BUILD)/lib/profkit/core.so: $(OBJECTS)
$(MODULES):
	@mkdir -p $(@D)
	@echo "  LD $@"
	@$(CC) $(LIBFLAG) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(LIBS)

# wrapper FILE, ARGUMENTS: a script that runs Lua with this checkout on its path.
VERSION = $(subst .,_,$(lastword $(shell $(LUA) -e 'print(_VERSION)')))
define wrapper
	@mkdir -p $(BUILD)
	@printf '%s\n' '#!/bin/sh' \
	  'export LUA_PATH_$(VERSION)="$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$${LUA_PATH_$(VERSION):-$${LUA_PATH:-;}}"' \
	  'export LUA_CPATH_$(VERSION)="$(CURDIR)/$(BUILD)/lib/?.so;$${LUA_CPATH_$(VERSION):-$${LUA_CPATH:-;}}"' \
	  'exec $(PRELOAD) $(LUA) $(2) "$$@"' > $(1)
	@chmod +x $(1)
endef

$(BUILD)/lua: Makefile | need
	$(call wrapper,$@,)

$(BUILD)/profkit: Makefile | need
	$(call wrapper,$@,"$(CURDIR)/lua/bin/profkit")

# A program that embeds Lua, for the recorder's specs.
$(BUILD)/host: $(BUILD)/spec/record/host.o $(OBJECTS)
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $^ -o $@ -Wl,--wrap=realloc,--wrap=calloc $(LUA_LIBS) $(LIBS)

$(BUILD)/embed: $(BUILD)/examples/embed.o
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $^ -o $@ $(LUA_LIBS)

$(BUILD)/spec/record/game.o: override CFLAGS += -g
$(BUILD)/game: $(BUILD)/spec/record/game.o
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $^ -o $@ $(LUA_LIBS)

demo: all
	$(BUILD)/profkit top examples/profiles/calc.callgrind --limit 10

# Specs tagged #slow run under the sanitizers, and when SPEC names their file.
SKIP = $(if $(filter %.lua,$(SPEC)),,--exclude-tags=slow)
test: all $(BUILD)/host $(BUILD)/embed $(BUILD)/game
	@$(NEED) test
	@PROFKIT_BUILD="$(CURDIR)/$(BUILD)" $(BUILD)/lua spec/support/run_in_parallel.lua $(SKIP) $(SPEC)

# Records C, C++ and Rust programs, and compares with perf, addr2line, jeprof and gperftools.
test-native: all
	@TOOLS="$(TOOLS)" $(NEED) test native
	@PATH="$$PATH:$(TOOLS)/go/bin" PROFKIT_BUILD="$(CURDIR)/$(BUILD)" \
	  $(BUILD)/lua spec/support/run.lua spec/native/recordings.lua spec/native/instructions.lua

# Records programs in six languages with `profkit record`, under the real profilers.
test-profilers: all
	@TOOLS="$(TOOLS)" $(NEED) test profilers
	@PATH="$$PATH:$(TOOLS)/py-spy/bin:$(TOOLS)/go/bin" PROFKIT_BUILD="$(CURDIR)/$(BUILD)" \
	  $(BUILD)/lua spec/support/run.lua spec/native/commands.lua

# Samples a real nginx, which is unpacked under $(TOOLS) and listens on a socket file.
test-openresty: all
	@TOOLS="$(TOOLS)" $(NEED) test openresty
	@TOOLS="$(TOOLS)" PROFKIT_BUILD="$(CURDIR)/$(BUILD)" $(BUILD)/lua spec/support/run.lua spec/record/openresty.lua

test-browser: all
	@TOOLS="$(TOOLS)" $(NEED) browser
	@PROFKIT_BUILD="$(CURDIR)/$(BUILD)" $(WITH_TOOLS) node --test --test-reporter=spec spec/browser/*.test.js

# nodelete keeps the module's symbols in the leak report.
SANITIZED = --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS="$(SANITIZE)" LDFLAGS=-Wl,-z,nodelete
# GCC 12's ASan guesses the size of libdw's thread-local storage, and at some addresses then crashes.
test-sanitized:
	@ASAN_OPTIONS=intercept_tls_get_addr=0 PATH="$(CURDIR)/spec/support/unsanitized:$$PATH" \
	  $(MAKE) $(SANITIZED) test SKIP= PRELOAD="env LD_PRELOAD=$$($(CC) -print-file-name=libasan.so)"

$(BUILD)/faults: $(BUILD)/spec/faults/main.o $(OBJECTS)
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $^ -o $@ -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc $(LUA_LIBS) $(LIBS)

test-faults:
	@$(MAKE) $(SANITIZED) $(BUILD)/sanitized/faults
	$(BUILD)/sanitized/faults

build/fuzzer: spec/fuzz/main.c $(C_FILES) | need
	@$(NEED) fuzz
	@mkdir -p build
	@clang $(DIALECT) $(WARNINGS) $(SANITIZE) -fsanitize=fuzzer $< $(C_SOURCES) -o $@ $(LUA_LIBS) $(LIBS)

# FUZZ_SECONDS on each of FUZZ_TARGETS. What it learns, and any finding, stays in build/fuzz.
# Garbage that awaits collection looks like a leak after each input, so leaks are sought at the end.
FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?= $(notdir $(wildcard spec/fixtures/*))
fuzz: build/fuzzer
	@for target in $(FUZZ_TARGETS); do \
	  mkdir -p build/fuzz/$$target; \
	  TARGET=$$target build/fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 \
	    -detect_leaks=0 \
	    -artifact_prefix=build/fuzz/$$target- build/fuzz/$$target spec/fixtures/$$target \
	    > build/fuzz/$$target.log 2>&1 || { tail -n 40 build/fuzz/$$target.log; exit 1; }; \
	  echo "$$target: $$(tail -n 1 build/fuzz/$$target.log)"; \
	done

# The recorder knows a little of Lua's insides, so is tried on the newest 5.4 too, with this
# system's modules.
NEWEST = $(TOOLS)/lua54
test-newest-lua:
	@TOOLS="$(TOOLS)" $(NEED) build test newest-lua
	@"$(NEWEST)/bin/lua" -v
	@LUA_PATH_5_4="$$($(LUA) -e 'print(package.path)')" LUA_CPATH_5_4="$$($(LUA) -e 'print(package.cpath)')" \
	  $(MAKE) --no-print-directory test-sanitized SPEC=spec/record BUILD=build/newest NEED=true \
	  LUA="$(NEWEST)/bin/lua" LUA_INCDIR="$(NEWEST)/include" LUA_LIBS="$(NEWEST)/lib/liblua.so -Wl,-rpath,$(NEWEST)/lib"

LUA55 = $(TOOLS)/lua55
test-lua55:
	@TOOLS="$(TOOLS)" $(NEED) build test lua55
	@"$(LUA55)/bin/lua" -v
	@LUA_PATH_5_5="$(LUA55)/modules/?.lua;$(LUA55)/modules/?/init.lua;$(CURDIR)/spec/support/lua55/?.lua;;" \
	  LUA_CPATH_5_5="$(LUA55)/modules/?.so;;" \
	  $(MAKE) --no-print-directory test BUILD=$(BUILD)/lua55 NEED=true \
	  LUA="$(LUA55)/bin/lua" LUA_INCDIR="$(LUA55)/include" LUA_LIBS="$(LUA55)/lib/liblua.so -Wl,-rpath,$(LUA55)/lib"

# Decompressing and compressing use a second thread. Shells crash if they inherit the sanitizer.
test-threads:
	@$(MAKE) --no-print-directory test \
	  SPEC="spec/read/input_spec.lua spec/reports/pprof_spec.lua" BUILD=$(BUILD)/threads \
	  CFLAGS="-g -O1 -fsanitize=thread" LUA="$$(command -v $(LUA))" \
	  PRELOAD="setarch -R ld.so --preload $$($(CC) -print-file-name=libtsan.so)"

test-portable:
	@$(MAKE) --no-print-directory test SPEC="spec/record spec/read/scanners" BUILD=build/portable CFLAGS="-O2 -Werror -DPK_PORTABLE"

# Compiles for other systems against their own headers, which zig carries. It links and runs nothing.
# The headers of the libraries are this system's, less those of its kernel.
CROSS_TARGETS ?= x86_64-freebsd x86_64-linux-musl aarch64-macos
CROSS = $(BUILD)/cross
test-cross: need
	@TOOLS="$(TOOLS)" $(NEED) cross newest-lua
	@mkdir -p $(CROSS)/include && ln -sf /usr/include/* $(CROSS)/include && rm $(CROSS)/include/linux
	@for target in $(CROSS_TARGETS); do \
	  ZIG_GLOBAL_CACHE_DIR=$(CROSS)/cache ZIG_LOCAL_CACHE_DIR=$(CROSS)/cache \
	  $(MAKE) --no-print-directory objects BUILD=$(CROSS)/$$target NEED=true LIBDW=no \
	    CC="$(TOOLS)/zig/bin/zig cc -target $$target" LUA_INCDIR="$(NEWEST)/include" \
	    CFLAGS="-O0 -g0 -fno-sanitize=all -Werror -idirafter $(CROSS)/include" >/dev/null || exit 1; \
	  echo "Compiled for $$target"; \
	done

# A source rock is a zip of the rockspec and the archive that it names.
ROCKSPEC = $(wildcard rockspec/*.rockspec)
ROCK = $(ROCKSPEC:rockspec/%.rockspec=build/%.src.rock)
ARCHIVE = profkit-$(word 2,$(subst -, ,$(ROCKSPEC)))
rock:
	@$(NEED) rock
	@rm -rf $(ROCK) build/$(ARCHIVE) && mkdir -p build/$(ARCHIVE)
	@cp -R Makefile $(PAGES) .busted .ci csrc docs examples lua rockspec spec build/$(ARCHIVE)
	@tar -C build -czf build/$(ARCHIVE).tar.gz $(ARCHIVE) && rm -rf build/$(ARCHIVE)
	@zip -q -j $(ROCK) $(ROCKSPEC) build/$(ARCHIVE).tar.gz
	@echo "Packed $(ROCK)"

test-install: all rock
	sh spec/install.sh $(ROCK)

# Every profile through every export: read back by profkit, then by the real viewers.
PROFILES ?= $(or $(wildcard ../shared/corpus),examples/profiles)
test-exports: all
	@TOOLS="$(TOOLS)" $(NEED) exports
	$(BUILD)/lua spec/corpus/round_trip.lua $(PROFILES)
	TOOLS="$(TOOLS)" $(BUILD)/lua spec/corpus/viewers.lua $(PROFILES)

lint: lint-c lint-lua lint-js

lint-c:
	@$(NEED) build lint-c
	@clang-format --dry-run --Werror $(C_FILES)
	$(MAKE) --no-print-directory module BUILD=build/gcc CC=gcc CFLAGS="-O2 -Werror" >/dev/null
	$(MAKE) --no-print-directory module BUILD=build/clang CC=clang CFLAGS="-O2 -Werror" >/dev/null
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P 2 -I FILE clang-tidy --quiet FILE -- $(DIALECT) 2>/dev/null

lint-lua:
	@TOOLS="$(TOOLS)" $(NEED) lint-lua
	luacheck --quiet $(LUA_FILES)
	"$(TOOLS)/node_modules/.bin/stylua" --check $(LUA_FILES)
	"$(TOOLS)/conda/bin/lua-language-server" --check lua --configpath="$(CURDIR)/.luarc.json" \
	  --checklevel=Warning --check_format=pretty --logpath="$(CURDIR)/build/luals" --metapath="$(CURDIR)/build/luals/meta"
	sh spec/types.sh "$(TOOLS)/conda/bin/lua-language-server"

lint-js:
	@TOOLS="$(TOOLS)" $(NEED) lint-js
	"$(TOOLS)/node_modules/.bin/tsc" --checkJs --project .tsconfig.json
	$(WITH_TOOLS) "$(TOOLS)/node_modules/.bin/eslint" --config .eslint.config.cjs $(WEB_FILES)
	$(PRETTIER) --check

format:
	@TOOLS="$(TOOLS)" $(NEED) lint-c lint-lua lint-js
	@clang-format -i $(C_FILES)
	"$(TOOLS)/node_modules/.bin/stylua" $(LUA_FILES)
	$(PRETTIER) --write

# ONLY="GROUP GROUP/WORD" picks cases, PAIRS is how many pairs each runs, and BENCH_DIR keeps the
# inputs. The commit RELEASE is built to be the peer of formats that have no other.
RELEASE ?= b65517a
BENCH_DIR ?= build/bench
bench: all
	@TOOLS="$(TOOLS)" $(NEED) bench $(if $(filter html,$(or $(ONLY),html)),browser)
	@TOOLS="$(TOOLS)" RELEASE="$(RELEASE)" BENCH_DIR="$(BENCH_DIR)" PROFKIT_BUILD="$(CURDIR)/$(BUILD)" \
	  $(WITH_TOOLS) $(BUILD)/lua spec/bench/main.lua $(ONLY)

# The command, with the dependencies that LuaRocks has put in the tree of INST_BINDIR.
TREE = $(INST_BINDIR:/bin=)
RELEASE_OF_LUA = $(subst _,.,$(VERSION))
IN_TREE = LUA_PATH_$(VERSION)="$(TREE)/share/lua/$(RELEASE_OF_LUA)/?.lua;$${LUA_PATH:-;}" \
  LUA_CPATH_$(VERSION)="$(TREE)/lib/lua/$(RELEASE_OF_LUA)/?.so;$(TREE)/lib64/lua/$(RELEASE_OF_LUA)/?.so;$${LUA_CPATH:-;}" \
  $(BUILD)/profkit

# LuaRocks calls this, and installs the launcher, docs/ and examples/ itself. The editor's types go
# among the modules, so that one library path finds both.
install: all
	mkdir -p "$(INST_LIBDIR)/profkit" "$(INST_LUADIR)"
	cp $(MODULES) "$(INST_LIBDIR)/profkit/"
	cp -R lua/profkit "$(INST_LUADIR)/"
	cp -R lua/meta "$(INST_LUADIR)/profkit/"
	mkdir -p "$(INST_LUADIR)/profkit/help/pages" && cp docs/*.md "$(INST_LUADIR)/profkit/help/pages/"
	cp $(PAGES) "$(INST_PREFIX)/"
	mkdir -p "$(INST_PREFIX)/man/man1" "$(INST_PREFIX)/completions"
	$(IN_TREE) help --man > "$(INST_PREFIX)/man/man1/profkit.1"
	$(IN_TREE) completion bash > "$(INST_PREFIX)/completions/profkit.bash"
	$(IN_TREE) completion zsh > "$(INST_PREFIX)/completions/_profkit"
	$(IN_TREE) completion fish > "$(INST_PREFIX)/completions/profkit.fish"

clean:
	rm -rf build

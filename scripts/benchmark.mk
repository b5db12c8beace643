# Runs cv-tools over the training set of KITTI, Middlebury or Sintel, and scores the results:
#
#     make -j -f benchmark.mk DATA=FOLDER
#
# It leaves OUT/scores.tsv and error pictures, and redoes only what changed.

OUT = benchmark
# The folder of the tools, where they are not to come from PATH
BIN =
TOOLS = sgm farneback hsflow
SGM_OPTIONS =
FARNEBACK_OPTIONS =
HSFLOW_OPTIONS =
EVAL_OPTIONS =

here := $(dir $(lastword $(MAKEFILE_LIST)))
MAKEFLAGS += --no-builtin-rules
.PHONY: all FORCE
all:

ifneq ($(filter 3.% 4.0 4.1,$(MAKE_VERSION)),)
$(error this needs GNU Make 4.2 or later)
endif

# Make splits names at spaces, and takes much punctuation for its own.
unsafe_marks := % : ; \# $$ \ ' " ` ( ) { } * ? [ ] = & | < > ,
has_unsafe_mark = $(strip $(foreach mark,$(unsafe_marks),$(findstring $(mark),$1)))
refuse_name = $(error $1: Make cannot handle a name with white space, a leading - or ~, or any of \
    $(unsafe_marks); rename it, or give a symbolic link with a plain name)
check_folder = $(if $2,,$(error give $1=FOLDER)) \
    $(if $(word 2,x$2x)$(filter -% ~%,$2)$(call has_unsafe_mark,$2),$(call refuse_name,$1=$2))
$(call check_folder,DATA,$(value DATA))
$(call check_folder,OUT,$(value OUT))
$(if $(filter-out sgm farneback hsflow,$(TOOLS)),$(error TOOLS may hold sgm, farneback and hsflow))
$(if $(wildcard $(here)benchmark-layouts.mk),, \
    $(error benchmark-layouts.mk must lie beside this file, on a path without white space))

data := $(DATA:%/=%)
out := $(OUT:%/=%)
table := $(out)/scores.tsv
include $(here)benchmark-layouts.mk
$(if $(sets),,$(error $(DATA): no KITTI, Middlebury or Sintel training set with its truth is there))

stereo.tools := $(filter sgm,$(TOOLS))
stereo.extension := pfm
flow.tools := $(sort $(filter-out sgm,$(TOOLS)))
flow.extension := flo
sgm.options = $(SGM_OPTIONS)
farneback.options = $(FARNEBACK_OPTIONS)
hsflow.options = $(HSFLOW_OPTIONS)

quote = '$(subst ','\'',$1)'
program = $(call quote,$(if $(BIN),$(BIN)/)cv-$1)

# A tool is known by its bytes, so that an older build counts as a change too.
$(foreach tool,eval viz $(sort $(foreach set,$(sets),$($($(set).kind).tools))), \
    $(eval $(tool).identity := $$(shell path=$$$$(command -v $$(call program,$(tool))) && cksum <"$$$$path")) \
    $(if $($(tool).identity),,$(error cannot find cv-$(tool); put it on PATH, or give BIN=FOLDER)))

# SET, PATTERNS: the files of all items
files = $(foreach pattern,$2,$(patsubst %,$(pattern),$($1.items)))
missing = $(filter-out $(wildcard $1),$1)
# As prerequisites. Make itself would stop at a missing one, and leave the old table standing.
needs = $(wildcard $1) $(if $(call missing,$1),FORCE)

# SET, two PATTERNS: a command that prints a tool's list
list_pairs = for item in $($1.items); do printf '%s\t%s\n' $(subst %,$${item},$2); done

# Every step starts with this, so the table is there only while all steps are done.
begin = rm -f $(table) $@ && mkdir -p $(@D)
# Every step writes $@.new, and ends with this.
end = mv $@.new $@

# FILE, VARIABLE, optionally what a change outdates. The file holds the variable's text, and is
# written only when that changes.
differ = $(if $(and $(findstring x$1,x$2),$(findstring x$2,x$1)),,FORCE)
define remember
$1: $$(call differ,$$(strip $$(file <$1)),$$(strip $$($2)))
	@$$(begin) $(if $3,&& rm -rf $3)
	@printf '%s\n' $$(call quote,$$(strip $$($2))) >$$@.new && $$(end)
endef

# The three ways to run a tool, whose -r redoes only the items whose frames changed.
# SET, COMMAND, FOLDER
run_pairs = $(call list_pairs,$1,$($1.frames)) >$3/results.list && $2 -l $3/results.list
run_sequences = for item in $($1.items); do \
        number=$${item\#\#*_} first=$(subst %,$${item},$($1.frames)); \
        printf '%s\t%s_%04d.png\n' $$first $${first%_*} $$((1$$number - 9999)); \
    done >$3/results.list && $2 -l $3/results.list
run_scenes = status=0; for item in $($1.items); do \
        calibration=$(subst %,$${item},$($1.calibration)) result=$3/results/$$item.pfm; \
        [ $$result -nt $$calibration ] || rm -f $$result; \
        ndisp=$$(sed -n 's/^ *ndisp *= *\([0-9][0-9]*\).*/\1/p' $$calibration); \
        [ -n "$$ndisp" ] || { echo "$$calibration: no ndisp= line" >&2; status=1; continue; }; \
        $(call program,sgm) -D "$$ndisp" $(call tool_arguments,$1,sgm,$3) \
            $(subst %,$${item},$($1.frames)) || status=1; \
    done; exit $$status
tool_arguments = $($1.options) $($2.options) -r -o $3/results/$($1.template).$($($1.kind).extension)
run_tool = $(call run_$(if $($1.calibration),scenes,$(if $($1.sequences),sequences,pairs)),$1, \
    $(call program,$2) $(call tool_arguments,$1,$2,$3),$3)

# SET, TOOL, FOLDER. A step's mark bears the time of its start, so a frame that changes meanwhile
# is done again.
define compute
$3.result := $3/results/$($1.name).$($($1.kind).extension)
$3.inputs := $$(call files,$1,$($1.frames) $($1.calibration))
$3.command = $($2.identity) $$(CV_DEVICE) $($1.options) $$($2.options) $($1.frames)
$(call remember,$3/results.command,$3.command,$3/results $3/results.done $3/errors $3/*.tsv)
$3/results.done: $3/results.command $(out)/$1/items $$(call needs,$$($3.inputs)) \
        $$(wildcard $$($1.sequences) $$(addsuffix /*.png,$$($1.sequences))) \
        $$(if $$(call missing,$$(call files,$1,$$($3.result))),FORCE)
	@echo "$1: cv-$2"
	@$$(begin) && rm -f $3/*.tsv && touch $$@.new
	@$$(foreach file,$$(firstword $$(call missing,$$($3.inputs))),echo "$$(file): no such file" >&2; exit 1)
	@$$(call run_tool,$1,$2,$3)
	@$$(end)
endef

# SET, TOOL, FOLDER, REGION
define score
rows += $3/$4.tsv
$3.$4.options = -p $($1.preset) $($1.rules) $($1.$4.rules) $$(EVAL_OPTIONS)
$3.$4.command = $(eval.identity) $$($3.$4.options) $($1.$4.truth)
$(call remember,$3/$4.command,$3.$4.command)
$3/$4.tsv: $3/$4.command $3/results.done $$(call needs,$$(call files,$1,$($1.$4.truth) $($1.$4.masks)))
	@echo "$1: cv-eval of cv-$2, $4"
	@$$(begin) && $$(call list_pairs,$1,$$($3.result) $($1.$4.truth)) >$3/$4.list
	@$$(call program,eval) $$($3.$4.options) -l $3/$4.list -o $$@.new && $$(end)
endef

# SET, TOOL, FOLDER, REGION
define draw
pictures += $3/errors.done
$3.drawing := $(viz.identity) $($1.rules) $($1.$4.truth)
$(call remember,$3/errors.command,$3.drawing,$3/errors $3/errors.done)
$3/errors.done: $3/errors.command $3/results.done $$(call needs,$$(call files,$1,$($1.$4.truth))) \
        $$(if $$(call missing,$$(call files,$1,$3/errors/$($1.name).png)),FORCE)
	@echo "$1: cv-viz of cv-$2"
	@$$(begin) && touch $$@.new && $$(call list_pairs,$1,$$($3.result) $($1.$4.truth)) >$3/errors.list
	@$$(call program,viz) --error $($1.rules) -r -l $3/errors.list \
	    -o $3/errors/$(if $(findstring /,$($1.template)),%p/)%s.png && $$(end)
endef

rows :=
pictures :=
$(foreach set,$(sets), \
    $(eval $(call remember,$(out)/$(set)/items,$(set).items)) \
    $(foreach tool,$($($(set).kind).tools),$(foreach folder,$(out)/$(set)/$(tool), \
        $(eval $(call compute,$(set),$(tool),$(folder))) \
        $(eval $(call draw,$(set),$(tool),$(folder),$(firstword $($(set).regions)))) \
        $(foreach region,$($(set).regions),$(eval $(call score,$(set),$(tool),$(folder),$(region)))))))
$(if $(rows),,$(error none of TOOLS=$(TOOLS) is for $(sets)))

# The overall rows of SET/TOOL/REGION.tsv, with the columns of them all.
gather = awk -F '\t' ' \
    FNR == 1 { \
        row++; parts = split(FILENAME, path, "/"); sub(/\.tsv$$/, "", path[parts]); \
        label[row] = path[parts - 2] "\t" path[parts - 1] "\t" path[parts]; \
        for (i = 4; i <= NF; i++) { name[i] = $$i; if (!seen[$$i]++) column[++columns] = $$i } \
    } \
    $$1 == "overall" { items[row] = FNR - 2; for (i = 4; i <= NF; i++) cell[row, name[i]] = $$i } \
    END { \
        printf "set\ttool\tregion\titems"; \
        for (i = 1; i <= columns; i++) printf "\t%s", column[i]; \
        for (r = 1; r <= row; r++) { \
            printf "\n%s\t%d", label[r], items[r]; \
            for (i = 1; i <= columns; i++) \
                printf "\t%s", ((r, column[i]) in cell) ? cell[r, column[i]] : "nan"; \
        } \
        printf "\n" \
    }'

$(eval $(call remember,$(out)/scores.list,rows))
$(table): $(out)/scores.list $(rows) $(pictures)
	@$(begin) && $(gather) $(rows) >$@.new && $(end)
	@cat $@

all: $(table)

# Finds the data sets in $(data), for benchmark.mk. Each name in `sets` has these variables, in whose
# paths % stands for an item:
#
#   SET.kind           flow or stereo
#   SET.items          taken from the truth, so that none can go unscored
#   SET.frames         the pictures that an item needs, which make a line of the tool's list
#   SET.sequences      optional: folders of frames NAME_0001.png and so on, each paired with the next
#   SET.template       what the tool's -o calls a result, less its extension
#   SET.name           what Make calls it
#   SET.options        for the tool
#   SET.calibration    optional: a calib.txt, which has the number of disparities
#   SET.preset         of cv-eval
#   SET.rules          options for cv-eval and cv-viz
#   SET.regions        the rows of the table; the first is also drawn
#   SET.REGION.truth   with SET.REGION.masks, the files that the row is scored against
#   SET.REGION.rules   options that name the masks

# PATTERN, and optionally the glob for its %
items_like = $(call items_among,$1,$(sort $(wildcard $(subst %,$(or $2,*),$1))))
items_among = $(if $(filter-out $1,$2)$(call has_unsafe_mark,$2), \
    $(call refuse_name,$(subst %,*,$1)),$(patsubst $1,%,$2))

training := $(or $(wildcard $(data)/training),$(data))
sets :=

# YEAR, KIND, its two frames, the truth's folder with % for occ or noc
define kitti
sets += kitti$1-$2
kitti$1-$2.kind := $2
kitti$1-$2.items := $$(call items_like,$(subst %,occ,$4)/%_10.png)
kitti$1-$2.frames := $3
kitti$1-$2.template := %s
kitti$1-$2.name := %_10
kitti$1-$2.options := $(if $(filter stereo,$2),-D 192)
kitti$1-$2.preset := kitti$1
kitti$1-$2.rules := --holes fill
kitti$1-$2.regions := all $(if $(wildcard $(subst %,noc,$4)),noc)
kitti$1-$2.all.truth := $(subst %,occ,$4)/%_10.png
kitti$1-$2.noc.truth := $(subst %,noc,$4)/%_10.png
endef

# YEAR, the folders of the left and right views and of the true disparity
define kitti_year
$(call kitti,$1,stereo,$(training)/$2/%_10.png $(training)/$3/%_10.png,$(training)/$4)
$(call kitti,$1,flow,$(training)/$2/%_10.png $(training)/$2/%_11.png,$(training)/flow_%)
endef

ifneq ($(wildcard $(training)/image_0),)
$(eval $(call kitti_year,2012,image_0,image_1,disp_%))
else ifneq ($(wildcard $(training)/colored_0),)
$(eval $(call kitti_year,2012,colored_0,colored_1,disp_%))
else ifneq ($(wildcard $(training)/image_2),)
$(eval $(call kitti_year,2015,image_2,image_3,disp_%_0))
endif

# SET, the folder of scenes with truth, the truth's name, the end of the regions' names
define middlebury_regions
$1.regions += all$4 $(if $(wildcard $2/*/mask0nocc.png),nocc$4)
$1.all$4.truth := $2/%/$3
$1.nocc$4.truth := $2/%/$3
$1.nocc$4.masks := $2/%/mask0nocc.png
$1.nocc$4.rules := -m $2/%P/mask0nocc.png
endef

# SET, the folder of scenes, the truth's name, optionally the same scenes at full size
define middlebury_stereo
sets += $1
$1.kind := stereo
$1.items := $$(call items_like,$2/%/$3)
$1.frames := $2/%/im0.png $2/%/im1.png
$1.template := %p
$1.name := %
$1.calibration := $2/%/calib.txt
$1.preset := middlebury
$1.rules := -c $2/%P/calib.txt
$(call middlebury_regions,$1,$2,$3,)
$(if $(and $4,$(wildcard $4/*/$3)),$(call middlebury_regions,$1,$4,$3,-full))
endef

$(eval $(call middlebury_stereo,middlebury-Q,$(data)/trainingQ,disp0GT.pfm,$(data)/trainingF))
$(eval $(call middlebury_stereo,middlebury-H,$(data)/trainingH,disp0GT.pfm,$(data)/trainingF))
# The full-size truth is often unpacked without its pictures, to score a smaller size.
ifneq ($(wildcard $(data)/trainingF/*/im0.png),)
$(eval $(call middlebury_stereo,middlebury-F,$(data)/trainingF,disp0GT.pfm,))
endif
$(eval $(call middlebury_stereo,middlebury-v3,$(data),disp0GT.pfm,))
$(eval $(call middlebury_stereo,middlebury-2014,$(data),disp0.pfm,))

sets += middlebury-flow
middlebury-flow.kind := flow
middlebury-flow.items := $(call items_like,$(data)/other-gt-flow/%/flow10.flo)
middlebury-flow.frames := $(foreach frame,frame10.png frame11.png, \
    $(or $(wildcard $(data)/other-data-gray),$(data)/other-data)/%/$(frame))
middlebury-flow.template := %p
middlebury-flow.name := %
middlebury-flow.preset := middlebury
middlebury-flow.regions := all
middlebury-flow.all.truth := $(data)/other-gt-flow/%/flow10.flo

# SET, the folder of its pass. Matched pixels are those that the occlusion mask leaves at zero.
define sintel
sets += $1
$1.kind := flow
$1.items := $$(call items_like,$(training)/flow/%.flo,*/*)
$1.frames := $2/%.png
$1.sequences := $$(patsubst %/,$2/%,$$(sort $$(dir $$($1.items))))
$1.template := %p/%s
$1.name := %
$1.preset := default
$1.regions := all $(if $(wildcard $(training)/invalid), \
    valid $(if $(wildcard $(training)/occlusions),matched unmatched))
$$(foreach region,$$($1.regions),$$(eval $1.$$(region).truth := $(training)/flow/%.flo))
$1.valid.masks := $(training)/invalid/%.png
$1.valid.rules := --exclude $(training)/invalid/%P/%S.png
$1.unmatched.masks := $$($1.valid.masks) $(training)/occlusions/%.png
$1.unmatched.rules := $$($1.valid.rules) -m $(training)/occlusions/%P/%S.png
$1.matched.masks := $$($1.unmatched.masks)
$1.matched.rules := $$($1.unmatched.rules) --mask-keeps zero
endef

$(foreach pass,clean final, \
    $(if $(wildcard $(training)/$(pass)),$(eval $(call sintel,sintel-$(pass),$(training)/$(pass)))))

sets := $(strip $(foreach set,$(sets),$(if $($(set).items),$(set))))

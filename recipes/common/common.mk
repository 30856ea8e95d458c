# What every recipe shares. Include it first; the recipe then gives $(WORK)/results.md its inputs.
#
#   DATA=folder   laid out as in corpus.py. Default: the simulated corpus, generated in WORK
#   WORK=folder   for all that is made. Default: build/RECIPE
#   PYTHON=, VT=  the programs to run

RECIPE := $(abspath $(dir $(firstword $(MAKEFILE_LIST))))
ROOT := $(abspath $(RECIPE)/../..)
WORK ?= $(ROOT)/build/$(notdir $(RECIPE))
PYTHON ?= $(firstword $(wildcard $(ROOT)/.venv/bin/python) python3)
VT ?= $(PYTHON) -m vidtarget

# Relative paths count from where make was called, whatever -C says.
from_caller = $(abspath $(if $(filter /%,$(1)),,$(PWD)/)$(1))
override WORK := $(call from_caller,$(WORK))
export PYTHONPATH := $(ROOT)$(if $(PYTHONPATH),:$(PYTHONPATH))

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all

all: $(WORK)/results.md
	@cat $<

$(WORK):
	mkdir -p $@

# $(call optional,NAME) is the path of a file of the corpus, or nothing if the corpus lacks it.
ifdef DATA
override DATA := $(call from_caller,$(DATA))
optional = $(wildcard $(DATA)/$(1))
else
SIMULATED := yes
override DATA := $(WORK)/corpus
optional = $(DATA)/$(1)

$(DATA): | $(WORK)
	$(PYTHON) -m recipes.common.corpus $@.part
	mv $@.part $@

$(DATA)/%: | $(DATA) ;
endif

# A file that is named viewers_simulated.csv says so in the results.
VIEWERS := $(or $(call optional,viewers.csv),$(DATA)/viewers_simulated.csv)
CAVEAT := $(if $(SIMULATED),The corpus is simulated: our figures show only that the steps work.)

$(WORK)/results.md: $(RECIPE)/results.toml | $(WORK)
	$(PYTHON) -m recipes.common.results $(RECIPE)/results.toml $(WORK) --note "$(CAVEAT)" > $@

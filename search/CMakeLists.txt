warptune_library(warptune_search SOURCES find_config.cpp space.cpp space/constraint.cpp space/group.cpp
                 USES warptune_core)

warptune_library(warptune_strategies SOURCES
    recorded.cpp strategy.cpp
    strategies/climb.cpp strategies/covariance.cpp strategies/forecast.cpp strategies/local.cpp
    strategies/model.cpp strategies/results.cpp strategies/surrogate.cpp strategies/untried.cpp
    USES warptune_search)
# The model's loops must be vectorised to keep up with a GPU, in every kind of build. Fused multiply-adds
# would make a seed's course depend on the processor.
target_compile_options(warptune_strategies PRIVATE -O3 -fno-trapping-math -ffp-contract=off)
set_target_properties(warptune_strategies PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

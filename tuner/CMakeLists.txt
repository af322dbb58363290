foreach(stage problem source ptx worker compile syntax loops rewrite variant transforms generator compare device explain
              session cluster output capture program patch report engine)
    add_subdirectory(${stage})
endforeach()

# The tests spend a sixth of their time in these, which read tokens, unless they are optimised a little.
if(WARPTUNE_SANITIZE)
    foreach(target warptune_core warptune_source warptune_ptx warptune_rewrite)
        target_compile_options(${target} PRIVATE -Og)
        set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
    endforeach()
endif()

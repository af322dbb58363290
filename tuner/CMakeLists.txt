foreach(stage problem source ptx worker compile syntax rewrite variant transforms generator compare device explain
              session cluster output report capture engine)
    add_subdirectory(${stage})
endforeach()

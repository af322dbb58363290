foreach(stage problem source ptx worker compile rewrite variant device explain session cluster output report)
    add_subdirectory(${stage})
endforeach()

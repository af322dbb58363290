foreach(stage problem source ptx worker compile rewrite variant device explain session cluster output)
    add_subdirectory(${stage})
endforeach()

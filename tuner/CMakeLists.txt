foreach(stage problem source ptx worker compile rewrite variant compare device explain session cluster output report capture)
    add_subdirectory(${stage})
endforeach()

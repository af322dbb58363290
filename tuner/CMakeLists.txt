foreach(stage problem source ptx worker compile rewrite variant compare device explain session cluster output report capture
        engine)
    add_subdirectory(${stage})
endforeach()

vpu_tests(vpu::npu)

# The blocks share one bench, so their tests are one program: SystemC and Catch2 are then parsed once.
foreach(folder barrier block dma fifo host isa memory ppe runtime)
    file(GLOB sources CONFIGURE_DEPENDS ../${folder}/*.cpp)
    target_sources(test_npu PRIVATE ${sources})
endforeach()

vpu_folder(USES vpu::study OPTIMISE g)
foreach(page shell run package generation scenario sweep)
    vpu_embed(vpu_report ${page}_page FILES page/${page}/*)
endforeach()

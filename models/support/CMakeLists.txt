vpu_folder(USES fmt::fmt Boost::headers)
